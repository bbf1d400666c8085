package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

const (
	maxSweepCharts = 60
	maxSweepPoints = 200
)

// sweepCharts returns a chart for each of the worst sweeps, and how many sweeps it left out.
func sweepCharts(entries []entry, sides [2]string) (charts []chart, leftOut int) {
	found := findSweeps(entries)
	for _, group := range found.group(entries) {
		if len(group) < 2 {
			continue
		}
		if len(charts) == maxSweepCharts {
			leftOut++
			continue
		}
		c := found.chart(atMost(maxSweepPoints, group), sides)
		if c.layOut(2) {
			charts = append(charts, c)
		}
	}
	return charts, leftOut
}

// chart plots both sides' rates against size, or their gated metric where there is no rate.
func (s sweeps) chart(group []entry, sides [2]string) chart {
	s.sortBySize(group)
	first := s[group[0].Case]
	c := chart{Title: first.label(), XLabel: cmp.Or(first.key, "size")}
	oldSeries := series{Kind: "old", Name: sides[0], Joined: true}
	newSeries := series{Kind: "new", Name: sides[1], Joined: true}

	// The first value chooses the unit, and values in other units are left out.
	plot := func(side *series, member sweepMember, v result.Value, verdict gate.Verdict) {
		if c.YLabel == "" {
			c.YLabel = v.Unit
		}
		if v.Unit == c.YLabel {
			tip := fmt.Sprintf("%s, %s: %s", member.field, clip(side.Name, 40), formatValue(v.Value, v.Unit))
			side.add(point{X: member.size, Y: v.Value, Verdict: verdict, Tip: tip})
		}
	}
	for _, e := range slices.Backward(group) { // so that the largest size chooses the unit
		plot(&oldSeries, s[e.Case], plottedValue(e.Earlier, e.Latest, e.Before, c.YLabel), "")
		plot(&newSeries, s[e.Case], plottedValue(e.Latest, e.Latest, e.After, c.YLabel), e.Verdict)
	}
	c.Series = []series{oldSeries, newSeries}
	return c
}

// workUnits has, for the unit of a rate, the unit of the work that it counts.
var workUnits = map[string]string{result.FlopRate: result.Flops, result.ByteRate: result.Bytes}

// plottedValue returns one side's rate, in the wanted unit if possible. Where there is no rate
// it returns the median of gated, which is that side's metric. latest is the new side.
func plottedValue(side, latest *result.Case, gated result.Metric, wantedUnit string) result.Value {
	if len(gated.Values) == 0 {
		return result.Value{}
	}
	median := result.Value{Value: stats.Median(gated.Values), Unit: gated.Unit}
	if gated.Unit != result.Time || wantedUnit == result.Time {
		return median
	}
	time := median.Value
	if work, ok := medianIn(side, workUnits[wantedUnit]); ok {
		return result.Value{Value: work / time, Unit: wantedUnit}
	}
	// A baseline keeps fewer units than a run, so the old side's rate is scaled from the new side's.
	if latestTime, ok := medianIn(latest, result.Time); ok {
		metric := result.Metric{Unit: result.Time, Values: []float64{latestTime}}
		if rate, ok := rateOf(latest, metric); ok {
			return result.Value{Value: rate.Value * latestTime / time, Unit: rate.Unit}
		}
	}
	if rate, ok := rateOf(side, gated); ok {
		return rate
	}
	return median
}
