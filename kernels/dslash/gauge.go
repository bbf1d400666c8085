//go:build linux && cgo

package dslash

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
)

// A matrix acts on the three colours of a spinor.
type matrix [3][3]complex128

func (a *matrix) times(b *matrix) (c matrix) {
	for i := range a {
		x := a[i][0]
		y := a[i][1]
		z := a[i][2]
		c[i][0] = x*b[0][0] + y*b[1][0] + z*b[2][0]
		c[i][1] = x*b[0][1] + y*b[1][1] + z*b[2][1]
		c[i][2] = x*b[0][2] + y*b[1][2] + z*b[2][2]
	}
	return c
}

// randomSU3 draws a matrix uniformly from SU(3). Two Gaussian rows are made orthonormal,
// and the third row is the one that makes the determinant 1.
func randomSU3(random *rand.Rand) (u matrix) {
	for i := range 2 {
		var overlap complex128 // of the second row with the first
		for j := range 3 {
			u[i][j] = complex(random.NormFloat64(), random.NormFloat64())
			if i == 1 {
				overlap += cmplx.Conj(u[0][j]) * u[i][j]
			}
		}
		var norm float64
		for j := range 3 {
			u[i][j] -= overlap * u[0][j]
			norm = math.Hypot(norm, cmplx.Abs(u[i][j]))
		}
		for j := range 3 {
			u[i][j] /= complex(norm, 0)
		}
	}
	for j := range 3 {
		k := (j + 1) % 3
		l := (j + 2) % 3
		u[2][j] = cmplx.Conj(u[0][k]*u[1][l] - u[0][l]*u[1][k])
	}
	return u
}

// A gauge field gives U_mu(x), the link from x to its neighbour in direction mu.
type gauge func(x site, mu int) matrix

// randomGauge returns a field of distinct random links, without storing them. It keeps
// two short lists of random matrices, and each link is the product of a different pair.
func randomGauge(extent site) gauge {
	links := 4 * extent[0] * extent[1] * extent[2] * extent[3]
	count := int(math.Sqrt(float64(links))) + 1 // in each list
	random := rand.New(rand.NewPCG(1, 2))
	factors := make([]matrix, 2*count)
	for i := range factors {
		factors[i] = randomSU3(random)
	}
	return func(x site, mu int) matrix {
		n := 4*(x[0]+extent[0]*(x[1]+extent[1]*(x[2]+extent[2]*x[3]))) + mu
		return factors[n%count].times(&factors[count+n/count])
	}
}
