// Package kit holds what several of the built-in families need.
package kit

import (
	"iter"
	"math/rand/v2"
)

// Runs yields the start and length of the parts of an array of n elements that
// a check visits. That is all of it, if it has at most budget elements. Otherwise
// it is about that many, evenly spread, with the first and the last among them.
func Runs(n, budget int64) iter.Seq2[int64, int64] {
	const runs = 256
	length := max(budget/runs, 1)
	return func(yield func(first, length int64) bool) {
		if n <= max(budget, runs) {
			for first := int64(0); first < n && yield(first, min(length, n-first)); first += length {
			}
			return
		}
		random, stride := rand.New(rand.NewPCG(1, 2)), n/runs
		for i := range int64(runs - 1) {
			if !yield(i*stride+min(i, 1)*random.Int64N(stride-length+1), length) {
				return
			}
		}
		yield(n-length, length)
	}
}
