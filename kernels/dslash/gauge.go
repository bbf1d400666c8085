//go:build linux && cgo

package dslash

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
)

// A matrix acts on colours.
type matrix [3][3]complex128

func (a *matrix) times(b *matrix) (c matrix) {
	for i := range a {
		x, y, z := a[i][0], a[i][1], a[i][2]
		c[i][0] = x*b[0][0] + y*b[1][0] + z*b[2][0]
		c[i][1] = x*b[0][1] + y*b[1][1] + z*b[2][1]
		c[i][2] = x*b[0][2] + y*b[1][2] + z*b[2][2]
	}
	return c
}

// randomSU3 draws from the Haar measure: two Gaussian rows made orthonormal, and
// the third that gives the determinant 1.
func randomSU3(random *rand.Rand) (u matrix) {
	for i := range 2 {
		var overlap complex128
		for j := range 3 {
			u[i][j] = complex(random.NormFloat64(), random.NormFloat64())
			overlap += complex(float64(i), 0) * cmplx.Conj(u[0][j]) * u[i][j]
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
		k, l := (j+1)%3, (j+2)%3
		u[2][j] = cmplx.Conj(u[0][k]*u[1][l] - u[0][l]*u[1][k])
	}
	return u
}

// A gauge field gives U_mu(x), the link from x to its neighbour in direction mu.
type gauge func(x site, mu int) matrix

// randomGauge makes each link the product of its own pair of random matrices. So
// any link takes one multiplication, and none has to be stored.
func randomGauge(extent site) gauge {
	count := int(math.Sqrt(4*float64(extent[0]*extent[1]*extent[2]*extent[3]))) + 1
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
