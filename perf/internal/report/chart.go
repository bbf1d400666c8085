package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/aclements/go-moremath/scale"
	"golang.org/x/perf/benchunit"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// The edges of a chart's plotting area, in the template's view box.
const chartLeft, chartRight, chartTop, chartBottom = 56, 468, 12, 236

// A chart has logarithmic axes. Its points are values until layOut makes them places.
type chart struct {
	Title, X, Y    string
	XTicks, YTicks []tick
	Series         []series
}

type tick struct {
	At    float64
	Label string
}

type series struct {
	Kind, Name string // the first is a class of the style sheet
	Points     []point
	Joined     bool
}

type point struct {
	X, Y    float64
	Verdict gate.Verdict
	Tip     string
}

// plottable keeps the scales' arithmetic finite.
func plottable(v float64) bool { return v > 1e-30 && v < 1e30 }

func (s *series) add(p point) {
	if plottable(p.X) && plottable(p.Y) {
		s.Points = append(s.Points, p)
	}
}

// Path is for an SVG polyline.
func (s series) Path() string {
	var path []string
	for _, p := range s.Points {
		path = append(path, fmt.Sprint(p.X, ",", p.Y))
	}
	return strings.Join(path, " ")
}

// layOut reports whether there is anything to draw.
func (c *chart) layOut(xBase int) bool {
	var xs, ys []float64
	c.Series = slices.DeleteFunc(c.Series, func(s series) bool { return len(s.Points) == 0 })
	for _, s := range c.Series {
		for _, p := range s.Points {
			xs, ys = append(xs, p.X), append(ys, p.Y)
		}
	}
	if len(xs) < 2 {
		return false
	}
	var x, y func(float64) float64
	x, c.XTicks = axis(xs, xBase, chartLeft, chartRight)
	y, c.YTicks = axis(ys, 10, chartBottom, chartTop)
	for _, s := range c.Series {
		for i, p := range s.Points {
			s.Points[i].X, s.Points[i].Y = x(p.X), y(p.Y)
		}
	}
	return true
}

func axis(values []float64, base int, from, to float64) (place func(float64) float64, ticks []tick) {
	least, most := slices.Min(values), slices.Max(values)
	padding := max(math.Pow(most/least, 0.05), 1.05)
	s := scale.Log{Min: least / padding, Max: most * padding, Base: base}
	place = func(v float64) float64 { return pixel(from + s.Map(v)*(to-from)) }
	options := scale.TickOptions{Max: 8}
	major, minor := s.Ticks(options)
	if len(major) < 3 { // less than two powers of the base
		major = slices.DeleteFunc(minor, func(v float64) bool { return !strings.Contains("125", fmt.Sprintf("%.0e", v)[:1]) })
	}
	if len(major) < 3 && most/least < 10 {
		major, _ = scale.Linear{Min: s.Min, Max: s.Max}.Ticks(scale.TickOptions{Max: 6})
	}
	for _, v := range major {
		ticks = append(ticks, tick{place(v), short(v, base)})
	}
	return place, ticks
}

// short has a prefix for a large number, and no trailing zeros.
func short(v float64, base int) string {
	class := benchunit.Decimal
	if base == 2 && math.Mod(v, 1024) == 0 {
		class = benchunit.Binary
	}
	if v < 1e4 && class == benchunit.Decimal {
		return fmt.Sprint(result.Round(v, 4))
	}
	scaler := benchunit.CommonScale([]float64{v}, class)
	return fmt.Sprint(result.Round(v/scaler.Factor, 4)) + scaler.Prefix
}

// sweepCharts plots rate against size, or the gated metric where there is no rate.
func sweepCharts(entries []entry, sides [2]string) (charts []chart, leftOut int) {
	const mostCharts = 60
	steps := sweeps(entries)
	for _, group := range groups(entries, steps) {
		if len(group) < 2 {
			continue
		}
		if len(charts) == mostCharts {
			leftOut++
			continue
		}
		group = group[:min(len(group), mostRows/10)]
		bySize(group, steps)
		s := steps[group[0].Case]
		c := chart{Title: s.pattern + s.where, X: cmp.Or(s.key, "size"), Series: []series{{"old", sides[0], nil, true}, {"new", sides[1], nil, true}}}
		for _, e := range slices.Backward(group) { // the largest size chooses the unit
			for side, m := range []result.Metric{e.Before, e.After} {
				v := height([]*result.Case{e.Earlier, e.Latest}[side], e.Latest, m, c.Y)
				if c.Y = cmp.Or(c.Y, v.Unit); v.Unit == c.Y {
					tip := fmt.Sprintf("%s, %s: %s", steps[e.Case].part, clip(sides[side], 40), scaled(v.Value, v.Unit))
					c.Series[side].add(point{steps[e.Case].size, v.Value, []gate.Verdict{"", e.Verdict}[side], tip})
				}
			}
		}
		if c.layOut(2) {
			charts = append(charts, c)
		}
	}
	return charts, leftOut
}

// height is a side's rate, in the wanted unit if that can be had. A baseline keeps
// fewer units than a run, so the old side's rate follows from the new side's.
func height(side, latest *result.Case, m result.Metric, wanted string) result.Value {
	if len(m.Values) == 0 {
		return result.Value{}
	}
	own := stats.Median(m.Values)
	if m.Unit != result.Time || wanted == result.Time {
		return result.Value{Value: own, Unit: m.Unit}
	}
	if work, ok := median(side, map[string]string{result.FlopRate: result.Flops, result.ByteRate: result.Bytes}[wanted]); ok {
		return result.Value{Value: work / own, Unit: wanted}
	}
	if now, ok := median(latest, result.Time); ok {
		if v, ok := rate(latest, result.Metric{Unit: result.Time, Values: []float64{now}}); ok {
			return result.Value{Value: v.Value * now / own, Unit: v.Unit}
		}
	}
	if v, ok := rate(side, m); ok {
		return v
	}
	return result.Value{Value: own, Unit: m.Unit}
}
