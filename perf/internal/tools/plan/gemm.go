package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A surface prices any shape from the measured ones. A trend through all of them
// charges for arithmetic, for touching the matrices, which is what slows a thin
// shape, and for the launch. The nearest shapes then correct it.
type surface struct {
	points []point
	trend  terms
}

// terms go with a shape's multiplications, its elements, and one launch.
type terms [3]float64

func termsOf(s shape) terms {
	m, n, k := float64(s[0]), float64(s[1]), float64(s[2])
	return terms{m * n * k, m*k + k*n + m*n, 1}
}

func (t terms) dot(other terms) float64 { return t[0]*other[0] + t[1]*other[1] + t[2]*other[2] }

// newSurface takes a further term only if there are points to spare and it halves
// the error. Noise would otherwise decide the price of small shapes.
func newSurface(points []point) *surface {
	trend, least := fit(points, 0)
	for _, chosen := range [][]int{{0, 1}, {0, 2}, {0, 1, 2}} {
		if len(points) <= len(chosen) {
			break
		}
		if t, squares := fit(points, chosen...); squares < least/2 && t[0] > 0 && min(t[1], t[2]) >= 0 {
			trend, least = t, squares
		}
	}
	return &surface{points, trend}
}

// fit minimises the squares of the relative errors, with the chosen terms.
func fit(points []point, chosen ...int) (trend terms, squares float64) {
	var normal [3][4]float64
	for _, p := range points {
		t := termsOf(p.shape)
		for _, i := range chosen {
			for _, j := range chosen {
				normal[i][j] += t[i] * t[j] / (p.seconds * p.seconds)
			}
			normal[i][3] += t[i] / p.seconds
		}
	}
	for _, i := range chosen { // Gauss-Jordan
		for _, row := range chosen {
			if multiple := normal[row][i] / normal[i][i]; row != i {
				for column := range normal[row] {
					normal[row][column] -= multiple * normal[i][column]
				}
			}
		}
	}
	for _, i := range chosen {
		trend[i] = normal[i][3] / normal[i][i]
	}
	const noise = 0.01 // that no term should explain
	for _, p := range points {
		miss := trend.dot(termsOf(p.shape))/p.seconds - 1
		squares += miss*miss + noise*noise
	}
	return trend, squares
}

func (s *surface) at(wanted shape) (seconds float64, sources []source, beyond string) {
	distance := func(p point) (squared float64) {
		for i, size := range wanted {
			squared += apart(size, p.shape[i]) * apart(size, p.shape[i])
		}
		return squared
	}
	const neighbours = 4
	near := slices.SortedStableFunc(slices.Values(s.points), func(a, b point) int { return cmp.Compare(distance(a), distance(b)) })
	if near = near[:min(len(near), neighbours)]; near[0].shape == wanted {
		return near[0].seconds, []source{{near[0].name, 1}}, ""
	}
	var total float64
	for _, p := range near {
		total += math.Pow(distance(p), -2)
	}
	seconds = s.trend.dot(termsOf(wanted))
	for _, p := range near {
		weight := math.Pow(distance(p), -2) / total
		seconds *= math.Pow(p.seconds/s.trend.dot(termsOf(p.shape)), weight)
		sources = append(sources, source{p.name, weight})
	}
	return seconds, sources, s.beyond(wanted)
}

// beyond says which of a shape's sizes lie outside the measured ones.
func (s *surface) beyond(wanted shape) string {
	sizes := func(of shape) [4]float64 {
		return [4]float64{float64(of[0]), float64(of[1]), float64(of[2]), termsOf(of)[0]}
	}
	var outside []string
	for i, name := range []string{"m", "n", "k", "m×n×k"} {
		least, most := math.Inf(1), 0.0
		for _, p := range s.points {
			least, most = min(least, sizes(p.shape)[i]), max(most, sizes(p.shape)[i])
		}
		switch size := sizes(wanted)[i]; {
		case i == len(wanted) && outside != nil:
		case size < least:
			outside = append(outside, fmt.Sprintf("%s is below the measured %.0f", name, least))
		case size > most:
			outside = append(outside, fmt.Sprintf("%s is above the measured %.0f", name, most))
		}
	}
	return strings.Join(outside, ", ")
}
