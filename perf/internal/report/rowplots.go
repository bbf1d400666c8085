package report

import (
	"slices"

	"github.com/aclements/go-moremath/scale"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// Each row of the HTML page's table has two small plots: of its interval, and of its samples.
// These are their sizes in pixels.
const (
	rowPlotWidth   = 160
	rowPlotPadding = 6
)

// rowPlotPixel maps 0 to a plot's left end, and 1 to its right end.
func rowPlotPixel(share float64) float64 {
	return roundPixel(rowPlotPadding + share*(rowPlotWidth-2*rowPlotPadding))
}

// A changeAxis is shared by the interval plots of all rows. It is logarithmic in the ratio of
// new to old, so that twice as slow and twice as fast are equally far from the middle.
type changeAxis struct {
	ratios    scale.Log
	Low, High string // the labels of its ends
}

// axisEnds are the ratios at which a changeAxis may end. Beyond the last, a margin would be too
// narrow to see.
var axisEnds = []float64{1.05, 1.1, 1.25, 1.5, 2, 3}

// newChangeAxis returns an axis with room for every change, interval and twice every margin,
// as far as axisEnds allow. It returns nil if nothing was compared.
func newChangeAxis(entries []entry) *changeAxis {
	var needed float64
	for _, e := range entries {
		if e.Comparison != nil && e.Change > -1 {
			needed = max(needed, 1+2*e.Margin, 1+e.Change, 1/(1+e.Change))
			if isFinite(e.High) && e.Low > -1 {
				needed = max(needed, 1+e.High, 1/(1+e.Low))
			}
		}
	}
	if needed == 0 {
		return nil
	}
	i, _ := slices.BinarySearch(axisEnds, needed)
	end := axisEnds[min(i, len(axisEnds)-1)]
	return &changeAxis{
		ratios: scale.Log{Min: 1 / end, Max: end, Base: 10, Clamp: true},
		Low:    FormatChange(1/end - 1),
		High:   FormatChange(end - 1),
	}
}

func (a *changeAxis) pixel(change float64) float64 {
	ratio := max(1+change, a.ratios.Min)
	return rowPlotPixel(a.ratios.Map(ratio))
}

// An intervalPlot shows a case's change and its interval against the margin, all in pixels.
type intervalPlot struct {
	Zero, MarginWidth float64
	Change            float64
	Low, Width        float64 // of the interval; 0 if there is none
}

// plot returns nil for a case that was not compared. The axis may be nil.
func (a *changeAxis) plot(e entry) *intervalPlot {
	if a == nil || e.Comparison == nil {
		return nil
	}
	p := &intervalPlot{
		Zero:        a.pixel(0),
		MarginWidth: roundPixel(a.pixel(e.Margin) - a.pixel(0)),
		Change:      a.pixel(e.Change),
	}
	if isFinite(e.High) {
		p.Low = a.pixel(e.Low)
		p.Width = roundPixel(max(a.pixel(e.High)-p.Low, 0))
	}
	return p
}

// A samplesPlot shows both sides' samples, in pixels on a linear scale of its own.
type samplesPlot struct {
	Old, New    []float64
	Pairs       [][2]float64 // the old and the new sample of each turn, which a line joins
	Least, Most string       // the labels of its ends
}

// newSamplesPlot returns nil for a case without samples.
func newSamplesPlot(e entry) *samplesPlot {
	all := slices.Concat(e.Before.Values, e.After.Values)
	if len(all) == 0 {
		return nil
	}
	unit := e.After.Unit
	if len(e.After.Values) == 0 {
		unit = e.Before.Unit
	}
	extent := scale.Linear{Min: slices.Min(all), Max: slices.Max(all)}
	p := &samplesPlot{
		Old:   samplePixels(extent, e.Before.Values),
		New:   samplePixels(extent, e.After.Values),
		Least: formatValue(extent.Min, unit),
		Most:  formatValue(extent.Max, unit),
	}
	if e.Basis == gate.Turns && len(e.Before.Values) == len(e.After.Values) {
		for i := range p.Old {
			p.Pairs = append(p.Pairs, [2]float64{p.Old[i], p.New[i]})
		}
	}
	return p
}

// samplePixels places the values, or an evenly spaced choice of them if there are many.
func samplePixels(extent scale.Linear, values []float64) []float64 {
	const maxSamples = 40
	stride := 1 + (len(values)-1)/maxSamples
	var pixels []float64
	for i := 0; i < len(values); i += stride {
		pixels = append(pixels, rowPlotPixel(extent.Map(values[i])))
	}
	return pixels
}
