package report

import (
	"fmt"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

// A spot is a case under its roof. The rates are in GFLOP/s.
type spot struct {
	point   // flops a byte, and the rate
	roof    float64
	inCache bool
}

// rooflines has a chart for each of the first few devices.
func rooflines(entries []entry) (charts []chart) {
	const mostCharts = 4
	var devices []string
	spots := map[string][]spot{}
	for _, e := range entries[:min(len(entries), mostRows)] {
		if s, ok := e.spot(); ok {
			device := join(" ", e.Class, e.Place.String())
			if spots[device] = append(spots[device], s); len(spots[device]) == 1 {
				devices = append(devices, device)
			}
		}
	}
	for _, device := range devices[:min(len(devices), mostCharts)] {
		cases := series{Kind: "new", Name: "cases"}
		for _, s := range slices.Backward(spots[device]) { // the worst on top
			cases.add(s.point)
		}
		c := chart{Title: device, X: "flops a byte", Y: result.FlopRate, Series: append(roofs(spots[device]), cases)}
		if c.layOut(10) {
			charts = append(charts, c)
		}
	}
	return charts
}

func (e entry) spot() (s spot, ok bool) {
	flops, _ := median(e.Latest, result.Flops)
	bytes, _ := median(e.Latest, result.Bytes)
	ns, _ := median(e.Latest, result.Time)
	share, _ := median(e.Latest, result.Roofline)
	cached, _ := median(e.Latest, result.InCache)
	tip := fmt.Sprintf("%s%s: %s, %.0f%% of its roof", e.Name, e.tags(), scaled(flops/ns, result.FlopRate), share)
	s = spot{point{flops / bytes, flops / ns, e.Verdict, tip}, flops / ns * 100 / share, cached >= 0.5}
	return s, plottable(s.X) && plottable(s.Y) && plottable(s.roof)
}

// roofs are the ceilings that the cases' shares imply: memory's, and one for each
// precision. Each round measures them anew, so those within a tolerance are one.
func roofs(spots []spot) (lines []series) {
	const tolerance = 1.3
	var bandwidth float64
	left, right, top := spots[0].X, spots[0].X, spots[0].roof
	for _, s := range spots {
		if left, right, top = min(left, s.X), max(right, s.X), max(top, s.roof); !s.inCache {
			bandwidth = max(bandwidth, s.roof/s.X)
		}
	}
	var rates, peaks []float64
	for _, s := range spots {
		if s.inCache || s.roof*tolerance < bandwidth*s.X {
			peaks = append(peaks, s.roof)
		} else {
			rates = append(rates, s.roof/s.X)
		}
	}
	line := func(kind, name string, from, to point) {
		s := series{Kind: kind, Name: name, Joined: true}
		s.add(from)
		s.add(to)
		lines = append(lines, s)
	}
	left, right = left/2, right*2
	if len(rates) > 0 {
		bandwidth = stats.Median(rates)
		end := top / bandwidth
		if len(peaks) == 0 {
			end = right
		}
		right = max(right, end*2)
		line("roof", fmt.Sprintf("memory, %s GB/s", short(result.Round(bandwidth, 3), 10)), point{X: left, Y: left * bandwidth}, point{X: end, Y: end * bandwidth})
	}
	for slices.Sort(peaks); len(peaks) > 0; {
		n, _ := slices.BinarySearch(peaks, peaks[0]*tolerance)
		peak := stats.Median(peaks[:n])
		line("roof peak", fmt.Sprintf("arithmetic, %s GFLOP/s", short(result.Round(peak, 3), 10)), point{X: left, Y: peak}, point{X: right, Y: peak})
		peaks = peaks[n:]
	}
	return lines
}
