package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A surface prices a GEMM of any shape from the measured ones. A trend through all of them
// charges for arithmetic, for touching the matrices, which is what slows a thin
// shape, and for the launch. The nearest shapes then correct the trend.
type surface struct {
	points []point
	trend  terms // the seconds for one of each
}

// terms has a number for each thing that a GEMM's time may depend on.
type terms [termCount]float64

const (
	multiplyTerm = iota // the multiplications
	elementTerm         // the elements of the three matrices
	launchTerm          // one launch
	termCount
)

func termsOf(s shape) terms {
	m, n, k := s.floats()
	return terms{multiplyTerm: m * n * k, elementTerm: m*k + k*n + m*n, launchTerm: 1}
}

func (t terms) dot(other terms) float64 { return t[0]*other[0] + t[1]*other[1] + t[2]*other[2] }

// newSurface starts with a trend in the multiplications alone. It takes further terms only if there
// are points to spare and the error halves. Noise would otherwise decide the price of small shapes.
func newSurface(points []point) *surface {
	best := fitTrend(points, []int{multiplyTerm})
	bestError := squaredError(points, best)
	for _, chosen := range [][]int{
		{multiplyTerm, elementTerm},
		{multiplyTerm, launchTerm},
		{multiplyTerm, elementTerm, launchTerm},
	} {
		if len(points) <= len(chosen) {
			break
		}
		trend := fitTrend(points, chosen)
		trendError := squaredError(points, trend)
		plausible := trend[multiplyTerm] > 0 && trend[elementTerm] >= 0 && trend[launchTerm] >= 0
		if plausible && trendError < bestError/2 {
			best = trend
			bestError = trendError
		}
	}
	return &surface{points: points, trend: best}
}

// fitTrend minimises the squares of the relative errors, using only the chosen terms.
func fitTrend(points []point, chosen []int) (trend terms) {
	// The normal equations of least squares. The last column is their right-hand side.
	const right = termCount
	var normal [termCount][termCount + 1]float64
	for _, p := range points {
		t := termsOf(p.shape)
		for _, i := range chosen {
			for _, j := range chosen {
				normal[i][j] += t[i] * t[j] / (p.seconds * p.seconds)
			}
			normal[i][right] += t[i] / p.seconds
		}
	}
	// Gauss-Jordan elimination.
	for _, pivot := range chosen {
		for _, row := range chosen {
			if row == pivot {
				continue
			}
			multiple := normal[row][pivot] / normal[pivot][pivot]
			for column := range normal[row] {
				normal[row][column] -= multiple * normal[pivot][column]
			}
		}
	}
	for _, i := range chosen {
		trend[i] = normal[i][right] / normal[i][i]
	}
	return trend
}

// squaredError adds up the squares of a trend's relative errors. Each point is given 1% of
// noise besides, so that no term is taken for explaining less than that.
func squaredError(points []point, trend terms) (sum float64) {
	const noise = 0.01
	for _, p := range points {
		miss := trend.dot(termsOf(p.shape))/p.seconds - 1
		sum += miss*miss + noise*noise
	}
	return sum
}

// at corrects the trend by its errors at the nearest measured shapes. The nearer a shape, the more it weighs.
func (s *surface) at(wanted shape) reading {
	const neighbours = 4
	near := slices.SortedStableFunc(slices.Values(s.points), func(a, b point) int {
		return cmp.Compare(squaredDistance(wanted, a.shape), squaredDistance(wanted, b.shape))
	})
	near = near[:min(len(near), neighbours)]
	if near[0].shape == wanted {
		return exactReading(near[0])
	}
	closeness := func(p point) float64 { return math.Pow(squaredDistance(wanted, p.shape), -2) }
	var total float64
	for _, p := range near {
		total += closeness(p)
	}
	r := reading{seconds: s.trend.dot(termsOf(wanted)), beyond: s.beyond(wanted)}
	for _, p := range near {
		weight := closeness(p) / total
		correction := p.seconds / s.trend.dot(termsOf(p.shape))
		r.seconds *= math.Pow(correction, weight)
		r.sources = append(r.sources, source{p.name, weight})
	}
	return r
}

func squaredDistance(a, b shape) (sum float64) {
	for i := range a {
		d := doublings(a[i], b[i])
		sum += d * d
	}
	return sum
}

// beyond says which of a shape's sides lie outside the measured ones. If none does, their product still may.
func (s *surface) beyond(wanted shape) string {
	var outside []string
	check := func(name string, size func(shape) float64) {
		least, most := math.Inf(1), 0.0
		for _, p := range s.points {
			least = min(least, size(p.shape))
			most = max(most, size(p.shape))
		}
		switch {
		case size(wanted) < least:
			outside = append(outside, fmt.Sprintf("%s is below the measured %.0f", name, least))
		case size(wanted) > most:
			outside = append(outside, fmt.Sprintf("%s is above the measured %.0f", name, most))
		}
	}
	for i, name := range []string{"m", "n", "k"} {
		check(name, func(of shape) float64 { return float64(of[i]) })
	}
	if outside == nil {
		check("m×n×k", func(of shape) float64 { return termsOf(of)[multiplyTerm] })
	}
	return strings.Join(outside, ", ")
}
