package gate

import (
	"math"
	"slices"
	"sort"
	"sync"

	"golang.org/x/perf/benchmath"
)

// pValue is benchstat's: a two-sided Mann-Whitney U test.
func pValue(before, after []float64) float64 {
	return benchmath.AssumeNothing.Compare(newSample(before), newSample(after)).P
}

// newSample copies, because benchmath sorts the slice that it is given.
func newSample(values []float64) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
}

// ratios stands for every after[j] / before[i], without storing them.
//
// A one-sided U test of after against before, scaled by 1 + margin, fires when
// few enough of these ratios are at most 1 + margin. So the ratio of a certain
// rank is the largest slowdown that the test can show: a confidence bound.
type ratios struct{ before, after []float64 }

func newRatios(before, after []float64) ratios {
	r := ratios{slices.Clone(before), slices.Clone(after)}
	slices.Sort(r.before)
	slices.Sort(r.after)
	return r
}

func (r ratios) len() int { return len(r.before) * len(r.after) }

// atMost counts the ratios up to x.
func (r ratios) atMost(x float64) int {
	count, j := 0, 0
	for _, b := range r.before {
		for j < len(r.after) && r.after[j]/b <= x {
			j++
		}
		count += j
	}
	return count
}

// rank returns the k-th smallest ratio, from 0. Positive floats are ordered as
// their bits are, so the search is exact.
func (r ratios) rank(k int) float64 {
	low, high := uint64(0), math.Float64bits(math.Inf(1))
	for low < high {
		if mid := low + (high-low)/2; r.atMost(math.Float64frombits(mid)) > k {
			high = mid
		} else {
			low = mid + 1
		}
	}
	return math.Float64frombits(low)
}

// lower is a one-sided confidence bound on the ratio, or 0 with too few samples.
func (r ratios) lower(level float64) float64 {
	if k := critical(len(r.before), len(r.after), level); k >= 0 {
		return r.rank(k)
	}
	return 0
}

// upper is the other, or infinity.
func (r ratios) upper(level float64) float64 {
	if k := critical(len(r.before), len(r.after), level); k >= 0 {
		return r.rank(r.len() - 1 - k)
	}
	return math.Inf(1)
}

type design struct {
	n, m  int
	level float64
}

var criticals sync.Map // design to int

// critical is the largest U at which a one-sided test of n against m samples
// fires, or -1 if it never does.
func critical(n, m int, level float64) int {
	if k, ok := criticals.Load(design{n, m, level}); ok {
		return k.(int)
	}
	// benchmath offers the test but not its distribution, so ask it about
	// made-up samples in which exactly u pairs are out of order.
	before, after := make([]float64, n), make([]float64, m)
	for i := range before {
		before[i] = float64(i)
	}
	k := sort.Search(n*m/2, func(u int) bool {
		for j := range after {
			below := min(u, n)
			u -= below
			after[j] = float64(n-below-1) + float64(j+1)/float64(m+1)
		}
		return pValue(before, after)/2 > level
	}) - 1
	criticals.Store(design{n, m, level}, k)
	return k
}
