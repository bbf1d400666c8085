package kit

import (
	"iter"
	"math/rand/v2"
)

// Runs chooses which of an array's n elements to verify, and yields them as runs of
// consecutive elements. An array of at most budget elements is covered whole. Of a
// larger one, about budget elements are: in evenly spread runs, which include the
// first element and the last.
func Runs(n, budget int64) iter.Seq2[int64, int64] {
	const runs = 256
	length := max(budget/runs, 1)
	return func(yield func(first, length int64) bool) {
		if n <= max(budget, runs) {
			for first := int64(0); first < n; first += length {
				if !yield(first, min(length, n-first)) {
					return
				}
			}
			return
		}
		random := rand.New(rand.NewPCG(1, 2))
		stride := n / runs
		for i := range int64(runs - 1) {
			offset := random.Int64N(stride - length + 1)
			if i == 0 {
				offset = 0
			}
			if !yield(i*stride+offset, length) {
				return
			}
		}
		yield(n-length, length)
	}
}
