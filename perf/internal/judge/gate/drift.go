package gate

import (
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

// fewestForDrift is the least number of cases whose median change says anything of the machine.
const fewestForDrift = 5

// commonDrift is the factor by which a CPU's times may all have moved between the two
// sides, with no change to the code. The test of one case cannot see such a move, since it
// takes the samples to be independent.
//
// The factor is the median change of the cases, but never more than the times vary within one
// side. So on a steady machine it is close to 1, and a slowdown of every case shows in full.
func commonDrift(expected, run *result.Set) float64 {
	var changes, variations []float64
	for _, before := range expected.Cases {
		after := run.Find(before.ID)
		if after == nil || OnGPU(after) {
			continue
		}
		was := before.Values(result.Time)
		is := after.Values(result.Time)
		if len(was) == 0 || len(is) == 0 || slices.Min(was) <= 0 || slices.Min(is) <= 0 {
			continue
		}
		slices.Sort(was)
		slices.Sort(is)
		changes = append(changes, stats.MedianOfSorted(is)/stats.MedianOfSorted(was))
		variations = append(variations, max(decileRatio(was), decileRatio(is)))
	}
	if len(changes) < fewestForDrift {
		return 1
	}
	most := stats.Median(variations)
	return min(max(stats.Median(changes), 1/most), most)
}

// decileRatio is the ratio of the last decile of sorted values to the first.
func decileRatio(sorted []float64) float64 {
	tenth := len(sorted) / 10
	return sorted[len(sorted)-1-tenth] / sorted[tenth]
}
