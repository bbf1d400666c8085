package telemetry

import (
	"maps"
	"math"
	"slices"
)

// readings are what one poll of a GPU gave, by Reading. An absent one is NaN.
type readings [summaryReadings]float64

// A gpuTally accumulates the polls of one GPU.
type gpuTally struct {
	samples int64 // the polls that gave any reading
	of      [summaryReadings]tally
}

func newGPUTally() *gpuTally {
	g := &gpuTally{}
	for i := range g.of {
		g.of[i] = tally{}
	}
	return g
}

func (g *gpuTally) add(values readings) {
	anyReading := false
	for i, v := range values {
		if !math.IsNaN(v) {
			g.of[i].add(v)
			anyReading = true
		}
	}
	if anyReading {
		g.samples++
	}
}

func (g *gpuTally) summary(node, gpu string) Summary {
	s := Summary{Node: node, GPU: gpu, Samples: g.samples}
	for i, t := range g.of {
		s.Of[i] = t.statistics()
	}
	return s
}

// A tally is a histogram of one reading: how often it had each value, in hundredths.
// Readings have a small range, so a tally stays small however long it counts.
type tally map[int32]int64

const hundredths = 100

func (t tally) add(v float64) { t[int32(math.Round(v*hundredths))]++ }

// statistics interpolates p95 linearly, at position 0.95 (n-1) of the sorted values.
func (t tally) statistics() Statistics {
	distinct := slices.Sorted(maps.Keys(t))
	if len(distinct) == 0 {
		return Statistics{Mean: math.NaN(), P95: math.NaN(), Max: math.NaN()}
	}
	var n, sum float64
	for _, v := range distinct {
		n += float64(t[v])
		sum += float64(v) * float64(t[v])
	}
	position := 0.95 * (n - 1)
	below := t.valueAt(math.Floor(position), distinct)
	above := t.valueAt(math.Ceil(position), distinct)
	p95 := below + (above-below)*(position-math.Floor(position))
	return Statistics{
		Mean: sum / n / hundredths,
		P95:  p95 / hundredths,
		Max:  t.valueAt(n-1, distinct) / hundredths,
	}
}

// valueAt returns the value at a position, from 0, among all of the counted values in
// ascending order. distinct is the tally's keys, sorted.
func (t tally) valueAt(position float64, distinct []int32) float64 {
	i := 0
	seen := t[distinct[0]]
	for float64(seen) <= position {
		i++
		seen += t[distinct[i]]
	}
	return float64(distinct[i])
}
