package gate

import (
	"math"
	"slices"
)

// walshAverages gives confidence bounds on the centre of paired differences. It holds the
// mean of every two differences, and of each with itself.
//
// Wilcoxon's signed-rank test against a shift counts the means below the shift. So
// the mean of a certain rank is a confidence bound.
type walshAverages struct {
	means []float64 // sorted
	pairs int
}

func newWalshAverages(differences []float64) walshAverages {
	w := walshAverages{pairs: len(differences)}
	for i, a := range differences {
		for _, b := range differences[i:] {
			w.means = append(w.means, (a+b)/2)
		}
	}
	slices.Sort(w.means)
	return w
}

// estimate is the median of the means, which is Hodges and Lehmann's estimate.
func (w walshAverages) estimate() float64 {
	return (w.means[(len(w.means)-1)/2] + w.means[len(w.means)/2]) / 2
}

// bounds returns one-sided confidence bounds, each at the given level. With too few
// differences they are infinite.
func (w walshAverages) bounds(level float64) (low, high float64) {
	k := criticalRankSum(w.pairs, level)
	if k < 0 {
		return math.Inf(-1), math.Inf(1)
	}
	return w.means[k], w.means[len(w.means)-1-k]
}

// criticalRankSum is the largest sum of the negative ranks at which a one-sided test of so many
// pairs fires, or -1 if it never does.
func criticalRankSum(pairs int, level float64) int {
	// chance[s] is the probability that the negative ranks add up to s, if each rank's sign is
	// a toss of a coin. The distribution is symmetric, so its lower half is enough.
	largestSum := pairs * (pairs + 1) / 2
	chance := make([]float64, largestSum/2+1)
	chance[0] = 1
	for rank := 1; rank <= pairs; rank++ {
		for s := len(chance) - 1; s >= 0; s-- {
			chance[s] /= 2
			if s >= rank {
				chance[s] += chance[s-rank] / 2
			}
		}
	}
	total := 0.0
	for s, p := range chance {
		total += p
		if total > level {
			return s - 1
		}
	}
	return len(chance) - 1
}
