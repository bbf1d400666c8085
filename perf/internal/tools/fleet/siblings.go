package fleet

import (
	"math"
	"slices"
	"sort"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

// A standing is one GPU's in one case. Costs are logarithms, and more is worse.
type standing struct {
	gpu          int
	median       float64
	low, high    float64 // one-sided 97.5% bounds on the median, or the extreme samples
	noise        float64 // the median's standard error
	change       float64 // against the median of the other GPUs
	lower, upper float64 // an interval for that change
	slow         bool
}

// normal turns a median absolute deviation into a standard deviation.
const normal = 1.4826

// middleWithout leaves out a value, if it is there and not alone.
func middleWithout(sorted []float64, own float64) float64 {
	at, found := slices.BinarySearch(sorted, own)
	if !found || len(sorted) == 1 {
		return stats.MedianOfSorted(sorted)
	}
	other := func(i int) float64 {
		if i >= at {
			i++
		}
		return sorted[i]
	}
	return (other((len(sorted)-2)/2) + other((len(sorted)-1)/2)) / 2
}

// deviation is a standard deviation that outliers do not raise. It reuses sorted.
func deviation(sorted []float64) float64 {
	centre := stats.MedianOfSorted(sorted)
	for i, v := range sorted {
		sorted[i] = math.Abs(v - centre)
	}
	slices.Sort(sorted)
	return normal * stats.MedianOfSorted(sorted)
}

func stand(gpu int, samples []sample, better string) standing {
	costs := make([]float64, len(samples))
	for i, s := range samples {
		if costs[i] = math.Log(float64(s.value)); better == result.Higher {
			costs[i] = -costs[i]
		}
	}
	slices.Sort(costs)
	n := float64(len(costs))
	outer := max(int(n/2-0.98*math.Sqrt(n)), 0)
	s := standing{gpu: gpu, median: stats.MedianOfSorted(costs), low: costs[outer], high: costs[len(costs)-1-outer]}
	s.noise = 1.25 * deviation(costs) / math.Sqrt(n)
	return s
}

// healthy returns the sorted medians of the GPUs that the rest are held against.
// Those are all of them, unless many are slow, as in a rollout that is half done:
// the ones at the baseline if they are a fifth, else the ones near the lower quartile.
func healthy(all []standing, baseline, margin float64) []float64 {
	medians := make([]float64, len(all))
	for i, s := range all {
		medians[i] = s.median
	}
	slices.Sort(medians)
	upTo := func(limit float64) []float64 {
		return medians[:sort.Search(len(medians), func(i int) bool { return medians[i] > limit })]
	}
	const apart = 0.2 // beyond the margin: no healthy cards differ by so much
	near := upTo(medians[(len(medians)-1)/4] + math.Log1p(margin+apart))
	if level := upTo(baseline + math.Log1p(margin)); len(level) >= max(2, len(all)/5) && len(level) < len(near)*3/4 {
		return level
	}
	return near
}

// rank sets change and slow, and returns the least change that can be slow. A GPU
// is slow if its own samples are beyond the margin, and it is further out than
// the spread of the cards, or their noise, would put any one of so many comparisons.
// baseline is a cost, or infinite.
func rank(all []standing, baseline, margin float64, comparisons int) (detectable float64) {
	if len(all) < 2 {
		return math.Inf(1)
	}
	medians, noises := healthy(all, baseline, margin), make([]float64, len(all))
	for i, s := range all {
		noises[i] = s.noise
	}
	slices.Sort(noises)
	spread := stats.MedianOfSorted(noises) * math.Sqrt(1+1/float64(len(all)-1))
	const enough = 5 // cards to tell their spread from
	if len(medians) >= enough {
		spread = max(spread, deviation(slices.Clone(medians)))
	}
	const level = 0.005
	limit := max(math.Log1p(margin), spread*math.Sqrt(2*math.Log(float64(comparisons)/level)))
	for i := range all {
		s := &all[i]
		centre := middleWithout(medians, s.median)
		s.change = math.Expm1(s.median - centre)
		s.lower = math.Expm1(s.low - centre)
		s.upper = math.Expm1(s.high - centre)
		s.slow = s.median-centre > limit && s.low-centre > math.Log1p(margin)
	}
	return math.Expm1(limit)
}
