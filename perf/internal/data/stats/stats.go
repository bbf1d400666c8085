// Package stats has the summaries of samples that every other package uses.
package stats

import (
	"math"
	"slices"

	moremath "github.com/aclements/go-moremath/stats"
)

// Median is the centre that benchstat prints. It is NaN if there are no values.
func Median(values []float64) float64 {
	return MedianOfSorted(slices.Sorted(slices.Values(values)))
}

// MedianOfSorted is Median for values that are already in ascending order.
func MedianOfSorted(sorted []float64) float64 {
	return moremath.Sample{Xs: sorted, Sorted: true}.Quantile(0.5)
}

// LowMedian is the median as one of the values themselves: of two in the middle, it is the
// smaller. It suits readings that move in steps, such as a clock's. It is NaN if there are none.
func LowMedian(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(values))
	return sorted[(len(sorted)-1)/2]
}

// Spread is the median absolute deviation, as a share of the median.
func Spread(values []float64) float64 {
	median := Median(values)
	deviations := make([]float64, len(values))
	for i, v := range values {
		deviations[i] = math.Abs(v - median)
	}
	return Median(deviations) / median
}
