package report

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/scale"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// The plots in a table's rows are this wide, less some padding.
const stripWidth, stripPadding = 160, 6

func along(share float64) float64 { return pixel(stripPadding + share*(stripWidth-2*stripPadding)) }

func pixel(v float64) float64 {
	if finite(v) == nil {
		return 0
	}
	return math.Round(10*v) / 10
}

// A changeAxis serves all rows. It is logarithmic, so that twice as slow and twice
// as fast are equally far out.
type changeAxis struct {
	ratios    scale.Log
	Low, High string
}

type intervalPlot struct {
	Zero, MarginWidth, Point, Low, Width float64
}

// newChangeAxis is nil if nothing was compared.
func newChangeAxis(entries []entry) *changeAxis {
	var reach float64
	for _, e := range entries {
		if e.Comparison != nil && e.Change > -1 {
			reach = max(reach, 1+2*e.Margin, 1+e.Change, 1/(1+e.Change))
			if finite(e.High) != nil && e.Low > -1 {
				reach = max(reach, 1+e.High, 1/(1+e.Low))
			}
		}
	}
	if reach == 0 {
		return nil
	}
	// Beyond the last, a margin would be too narrow to see.
	reaches := []float64{1.05, 1.1, 1.25, 1.5, 2, 3}
	i, _ := slices.BinarySearch(reaches, reach)
	reach = reaches[min(i, len(reaches)-1)]
	return &changeAxis{scale.Log{Min: 1 / reach, Max: reach, Base: 10, Clamp: true}, percent(1/reach - 1), percent(reach - 1)}
}

func (a *changeAxis) plot(e entry) *intervalPlot {
	if a == nil || e.Comparison == nil {
		return nil
	}
	at := func(change float64) float64 { return along(a.ratios.Map(max(1+change, a.ratios.Min))) }
	p := &intervalPlot{Zero: at(0), MarginWidth: pixel(at(e.Margin) - at(0)), Point: at(e.Change)}
	if finite(e.High) != nil {
		p.Low, p.Width = at(e.Low), pixel(max(at(e.High)-at(e.Low), 0))
	}
	return p
}

// A samplesPlot has the places of both sides' samples, on a scale of its own.
type samplesPlot struct {
	Old, New    []float64
	Pairs       [][2]float64
	Least, Most string
}

func newSamplesPlot(e entry) *samplesPlot {
	all := slices.Concat(e.Before.Values, e.After.Values)
	if len(all) == 0 {
		return nil
	}
	unit := e.After.Unit
	if len(e.After.Values) == 0 {
		unit = e.Before.Unit
	}
	axis := scale.Linear{Min: slices.Min(all), Max: slices.Max(all)}
	place := func(values []float64) (places []float64) {
		const most = 40
		for i := 0; i < len(values); i += 1 + (len(values)-1)/most {
			places = append(places, along(axis.Map(values[i])))
		}
		return places
	}
	p := &samplesPlot{Old: place(e.Before.Values), New: place(e.After.Values), Least: scaled(axis.Min, unit), Most: scaled(axis.Max, unit)}
	for i := 0; e.Basis == gate.Turns && len(e.Before.Values) == len(e.After.Values) && i < len(p.Old); i++ {
		p.Pairs = append(p.Pairs, [2]float64{p.Old[i], p.New[i]})
	}
	return p
}
