package gate

import (
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

// fewestForDrift is the number of cases from which their median says anything of the machine.
const fewestForDrift = 5

// commonDrift is the factor by which a CPU's times may all have moved between the two
// sides, with no change to the code. The test of a case cannot see such a move, since it
// takes the samples to be independent.
//
// It is the median change of the cases, but never more than the times move within one
// side. So on a steady machine it is next to 1, and a slowdown of every case shows in full.
func commonDrift(expected, run *result.Set) float64 {
	var changes, swings []float64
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
		changes = append(changes, stats.Median(is)/stats.Median(was))
		swings = append(swings, max(swing(was), swing(is)))
	}
	if len(changes) < fewestForDrift {
		return 1
	}
	most := stats.Median(swings)
	return min(max(stats.Median(changes), 1/most), most)
}

// swing is the ratio of the last decile of values to the first. It sorts them.
func swing(values []float64) float64 {
	slices.Sort(values)
	tenth := len(values) / 10
	return values[len(values)-1-tenth] / values[tenth]
}
