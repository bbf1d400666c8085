package gate

import (
	"math"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

// A program without the harness often takes its work from a data file or a variable. The old
// build reads today's too, so neither turns nor an unchanged binary show a change in those. Only
// the stored samples do, and on a CPU they also show how busy the machine is. So they overrule
// the other evidence only where noise cannot explain them.

// beyondAnyNoise is a factor by which a busy machine does not slow every sample down.
const beyondAnyNoise = 3

const inputsChanged = "the program is no slower than the old build is today, so look at the files and variables that it reads, or at the machine"

// isPlainlySlower reports whether the stored samples of such a program show a change for the worse
// that is not noise, in its time or in another metric.
func (c Case) isPlainlySlower() bool {
	if c.Basis != Samples || OnGPU(c.Latest) || Recording(c.Latest)[result.ProgramKind] == "" {
		return false
	}
	return c.plainlyWorse || (c.Change > c.Margin && isPlainlyWorse(c.Before, c.After, c.Margin))
}

// isPlainlyWorse reports whether both sides of a metric that has got worse are steady, or lie far apart.
func isPlainlyWorse(was, is result.Metric, margin float64) bool {
	before := was.Costs()
	after := is.Costs()
	bothSteady := isSteadyWithin(before, margin) && isSteadyWithin(after, margin)
	return bothSteady || slices.Min(after) > beyondAnyNoise*slices.Max(before)
}

// isSteadyWithin reports whether nine in ten values are within half a margin of their median.
func isSteadyWithin(values []float64, margin float64) bool {
	median := stats.Median(values)
	near := 0
	for _, v := range values {
		if math.Abs(v/median-1) <= margin/2 {
			near++
		}
	}
	return 10*near >= 9*len(values)
}
