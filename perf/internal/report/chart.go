package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/aclements/go-moremath/scale"
	"golang.org/x/perf/benchunit"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// The edges of a chart's plotting area, within the view box of the template "chart".
const (
	chartLeft   = 56
	chartRight  = 468
	chartTop    = 12
	chartBottom = 236
)

// A chart is a plot in the HTML page, with two logarithmic axes. Its points hold values
// until layOut turns them into pixels.
type chart struct {
	Title          string
	XLabel, YLabel string
	XTicks, YTicks []tick
	Series         []series
}

type tick struct {
	At    float64 // in pixels
	Label string
}

type series struct {
	Kind   string // chooses its class in the style sheet
	Name   string
	Points []point
	Joined bool // by a line
}

type point struct {
	X, Y    float64
	Verdict gate.Verdict // chooses the marker's shape and colour
	Tip     string       // shown under the pointer; a point without one has no marker
}

// plottable reports whether a logarithmic scale can take a value, and its arithmetic stay finite.
func plottable(v float64) bool { return v > 1e-30 && v < 1e30 }

// add appends a point, unless it cannot be plotted.
func (s *series) add(p point) {
	if plottable(p.X) && plottable(p.Y) {
		s.Points = append(s.Points, p)
	}
}

// Path lists the points for an SVG polyline.
func (s series) Path() string {
	var path []string
	for _, p := range s.Points {
		path = append(path, fmt.Sprint(p.X, ",", p.Y))
	}
	return strings.Join(path, " ")
}

// layOut chooses the axes, and turns the points into pixels. The ticks of the x axis are at
// powers of xBase. It reports whether there is anything to draw.
func (c *chart) layOut(xBase int) bool {
	c.Series = slices.DeleteFunc(c.Series, func(s series) bool { return len(s.Points) == 0 })
	var xs, ys []float64
	for _, s := range c.Series {
		for _, p := range s.Points {
			xs = append(xs, p.X)
			ys = append(ys, p.Y)
		}
	}
	if len(xs) < 2 {
		return false
	}
	x := newAxis(xs, xBase, chartLeft, chartRight)
	y := newAxis(ys, 10, chartBottom, chartTop)
	c.XTicks = x.ticks()
	c.YTicks = y.ticks()
	for _, s := range c.Series {
		for i, p := range s.Points {
			s.Points[i].X = x.pixel(p.X)
			s.Points[i].Y = y.pixel(p.Y)
		}
	}
	return true
}

// An axis maps values to the pixels between from and to.
type axis struct {
	scale    scale.Log
	from, to float64
	ratio    float64 // of the largest value to the smallest
}

func newAxis(values []float64, base int, from, to float64) axis {
	smallest := slices.Min(values)
	largest := slices.Max(values)
	ratio := largest / smallest
	padding := max(math.Pow(ratio, 0.05), 1.05)
	return axis{
		scale: scale.Log{Min: smallest / padding, Max: largest * padding, Base: base},
		from:  from,
		to:    to,
		ratio: ratio,
	}
}

func (a axis) pixel(v float64) float64 {
	return roundPixel(a.from + a.scale.Map(v)*(a.to-a.from))
}

// ticks are at the powers of the base. If that gives too few, they are at round numbers
// that start with 1, 2 or 5, and failing that evenly spaced.
func (a axis) ticks() []tick {
	const enough = 3
	values, minor := a.scale.Ticks(scale.TickOptions{Max: 8})
	if len(values) < enough {
		values = slices.DeleteFunc(minor, func(v float64) bool {
			firstDigit := fmt.Sprintf("%.0e", v)[:1]
			return !strings.Contains("125", firstDigit)
		})
	}
	if len(values) < enough && a.ratio < 10 {
		linear := scale.Linear{Min: a.scale.Min, Max: a.scale.Max}
		values, _ = linear.Ticks(scale.TickOptions{Max: 6})
	}
	var ticks []tick
	for _, v := range values {
		ticks = append(ticks, tick{At: a.pixel(v), Label: shortNumber(v, a.scale.Base)})
	}
	return ticks
}

// roundPixel keeps one decimal, so that the page stays small. What is not finite becomes 0.
func roundPixel(v float64) float64 {
	if !isFinite(v) {
		return 0
	}
	return math.Round(10*v) / 10
}

// shortNumber writes a number without trailing zeros, and a large one with a prefix: "50k", "4Mi".
func shortNumber(v float64, base int) string {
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
