package report

import (
	"fmt"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

// A roofline chart plots each case's flop rate against its flops a byte. Over the cases stand
// the device's ceilings, or roofs: a sloping one for memory bandwidth, and a level one for the
// arithmetic of each precision. Results do not record the roofs, only each case's share of
// its own, so the roofs are worked out from those shares.

const maxRooflines = 4

// roofTolerance is the ratio within which two roofs count as one. Each round measures the
// ceilings anew, so cases under the same roof imply slightly different heights.
const roofTolerance = 1.3

// A rooflinePoint is a case. X is its flops a byte, and Y its rate in GFLOP/s.
type rooflinePoint struct {
	point
	roof    float64 // the most GFLOP/s that it could reach
	inCache bool    // so memory does not limit it
}

// rooflines returns a chart for each of the first few devices.
func rooflines(entries []entry) []chart {
	var devices []string
	points := map[string][]rooflinePoint{} // by device
	for _, e := range atMost(maxHTMLRows, entries) {
		p, ok := e.rooflinePoint()
		if !ok {
			continue
		}
		device := joinNonEmpty(" ", e.Class, e.Place.String())
		if points[device] == nil {
			devices = append(devices, device)
		}
		points[device] = append(points[device], p)
	}

	var charts []chart
	for _, device := range atMost(maxRooflines, devices) {
		cases := series{Kind: "new", Name: "cases"}
		for _, p := range slices.Backward(points[device]) { // so that the worst is drawn on top
			cases.add(p.point)
		}
		c := chart{
			Title:  device,
			XLabel: "flops a byte",
			YLabel: result.FlopRate,
			Series: append(roofs(points[device]), cases),
		}
		if c.layOut(10) {
			charts = append(charts, c)
		}
	}
	return charts
}

// rooflinePoint reports false for a case that lacks its work or its share of the roof.
func (e entry) rooflinePoint() (rooflinePoint, bool) {
	flops, _ := medianIn(e.Latest, result.Flops)
	bytes, _ := medianIn(e.Latest, result.Bytes)
	nanoseconds, _ := medianIn(e.Latest, result.Time)
	percentOfRoof, _ := medianIn(e.Latest, result.Roofline)
	rate := flops / nanoseconds
	tip := fmt.Sprintf("%s%s: %s, %.0f%% of its roof", e.Name, e.tags(), formatValue(rate, result.FlopRate), percentOfRoof)
	p := rooflinePoint{
		point:   point{X: flops / bytes, Y: rate, Verdict: e.Verdict, Tip: tip},
		roof:    rate * 100 / percentOfRoof,
		inCache: isFlagged(e.Latest, result.InCache),
	}
	return p, plottable(p.X) && plottable(p.Y) && plottable(p.roof)
}

// roofs returns a line for each ceiling that the points imply.
func roofs(points []rooflinePoint) []series {
	left, right := points[0].X, points[0].X
	highestRoof := points[0].roof
	for _, p := range points {
		left = min(left, p.X)
		right = max(right, p.X)
		highestRoof = max(highestRoof, p.roof)
	}
	left /= 2
	right *= 2

	var lines []series
	bandwidths, peaks := impliedCeilings(points)
	if len(bandwidths) > 0 {
		bandwidth := stats.Median(bandwidths)
		end := highestRoof / bandwidth // where the slope meets the highest level roof
		if len(peaks) == 0 {
			end = right
		}
		right = max(right, end*2)
		name := fmt.Sprintf("memory, %s GB/s", shortNumber(result.Round(bandwidth, 3), 10))
		lines = append(lines, straightLine("roof", name, point{X: left, Y: left * bandwidth}, point{X: end, Y: end * bandwidth}))
	}
	slices.Sort(peaks)
	for len(peaks) > 0 {
		alike, _ := slices.BinarySearch(peaks, peaks[0]*roofTolerance)
		peak := stats.Median(peaks[:alike])
		peaks = peaks[alike:]
		name := fmt.Sprintf("arithmetic, %s GFLOP/s", shortNumber(result.Round(peak, 3), 10))
		lines = append(lines, straightLine("roof peak", name, point{X: left, Y: peak}, point{X: right, Y: peak}))
	}
	return lines
}

// impliedCeilings returns the bandwidth (GB/s) that each memory-bound case implies, and the
// peak rate (GFLOP/s) that each of the others does. A case counts as memory-bound if its
// roof is about as high as the best bandwidth of any case would put it.
func impliedCeilings(points []rooflinePoint) (bandwidths, peaks []float64) {
	var bestBandwidth float64
	for _, p := range points {
		if !p.inCache {
			bestBandwidth = max(bestBandwidth, p.roof/p.X)
		}
	}
	for _, p := range points {
		if p.inCache || p.roof*roofTolerance < bestBandwidth*p.X {
			peaks = append(peaks, p.roof)
		} else {
			bandwidths = append(bandwidths, p.roof/p.X)
		}
	}
	return bandwidths, peaks
}

func straightLine(kind, name string, from, to point) series {
	s := series{Kind: kind, Name: name, Joined: true}
	s.add(from)
	s.add(to)
	return s
}
