//go:build linux && cgo

package dslash

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

var small = site{4, 6, 8, 10}

func everySite(extent site) []site {
	sites := make([]site, extent[0]*extent[1]*extent[2]*extent[3])
	for i := range sites {
		rest := i
		for mu, n := range extent {
			sites[i][mu] = rest % n
			rest /= n
		}
	}
	return sites
}

// stored evaluates a function once at every site.
func stored[T any](f func(site) T) func(site) T {
	values := map[site]T{}
	for _, x := range everySite(small) {
		values[x] = f(x)
	}
	return func(x site) T { return values[x] }
}

func randomField(seed uint64) field {
	random := rand.New(rand.NewPCG(seed, 0))
	return stored(func(site) (p spinor) {
		for i := range 12 {
			p[i/3][i%3] = complex(random.Float64()-0.5, random.Float64()-0.5)
		}
		return p
	})
}

// distance is the largest difference between two fields.
func distance(a, b field) (most float64) {
	for _, x := range everySite(small) {
		for _, colours := range a(x).plus(-1, b(x)) {
			for _, v := range colours {
				most = max(most, cmplx.Abs(v))
			}
		}
	}
	return most
}

func inner(a, b field) (sum complex128) {
	for _, x := range everySite(small) {
		p := a(x)
		q := b(x)
		for i := range 12 {
			sum += cmplx.Conj(p[i/3][i%3]) * q[i/3][i%3]
		}
	}
	return sum
}

var (
	unit     = matrix{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
	free     = reference{small, func(site, int) matrix { return unit }}
	momentum = [4]float64{2 * math.Pi / 4, 2 * math.Pi / 6, 2 * math.Pi * 3 / 8, 2 * math.Pi * 7 / 10}
)

func planeWave(u spinor) field {
	return func(x site) spinor {
		var phase float64
		for mu, p := range momentum {
			phase += p * float64(x[mu])
		}
		return spinor{}.plus(cmplx.Rect(1, phase), u)
	}
}

func dagger(u matrix) (v matrix) {
	for i := range 9 {
		v[i/3][i%3] = cmplx.Conj(u[i%3][i/3])
	}
	return v
}

func TestLinksAreDistinctAndInSU3(t *testing.T) {
	u := randomGauge(small)
	seen := map[matrix]bool{}
	var worst float64
	for _, x := range everySite(small) {
		for mu := range 4 {
			m := u(x, mu)
			inverse := dagger(m)
			seen[m] = true
			product := m.times(&inverse)
			var determinant complex128
			for i := range 9 {
				worst = max(worst, cmplx.Abs(product[i/3][i%3]-unit[i/3][i%3]))
			}
			for j := range 3 {
				determinant += m[0][j] * (m[1][(j+1)%3]*m[2][(j+2)%3] - m[1][(j+2)%3]*m[2][(j+1)%3])
			}
			worst = max(worst, cmplx.Abs(determinant-1))
		}
	}
	assert.Less(t, worst, 1e-12)
	assert.Len(t, seen, 4*len(everySite(small)))
}

func TestGammaMatricesAnticommuteAndMakeGamma5(t *testing.T) {
	p := randomField(1)(site{})
	for mu := range 4 {
		for nu := range mu {
			assert.Equal(t, spinor{}, p.spinMultiplied(gamma[mu]).spinMultiplied(gamma[nu]).plus(1, p.spinMultiplied(gamma[nu]).spinMultiplied(gamma[mu])))
		}
		assert.Equal(t, p, p.spinMultiplied(gamma[mu]).spinMultiplied(gamma[mu]))
	}
	assert.Equal(t, p.spinMultiplied(gamma5), p.spinMultiplied(gamma[3]).spinMultiplied(gamma[2]).spinMultiplied(gamma[1]).spinMultiplied(gamma[0]))
}

func TestWilsonOnAPlaneWave(t *testing.T) {
	u := randomField(1)(site{})
	var want spinor
	for mu, p := range momentum {
		want = want.plus(complex(-math.Cos(p), 0), u).plus(complex(0, math.Sin(p)), u.spinMultiplied(gamma[mu]))
	}
	assert.Less(t, distance(free.apply("wilson", planeWave(u)), planeWave(want)), 1e-12)
}

func TestStaggeredSquaredOnAPlaneWave(t *testing.T) {
	u := randomField(1)(site{})
	for op, c2 := range map[string]float64{"staggered": -1.0 / 24, "naive": 0} {
		var eigenvalue float64
		for _, p := range momentum {
			eigenvalue -= math.Pow(9.0/8*math.Sin(p)+c2*math.Sin(3*p), 2)
		}
		squared := free.apply(op, stored(free.apply(op, planeWave(u))))
		assert.Less(t, distance(squared, planeWave(spinor{}.plus(complex(eigenvalue, 0), u))), 1e-12, op)
	}
}

func TestGaugeCovariance(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	g := stored(func(site) matrix { return randomSU3(random) })
	r := reference{small, randomGauge(small)}
	transformed := reference{small, func(x site, mu int) matrix {
		y := x
		y[mu] = (y[mu] + 1) % small[mu]
		left := g(x)
		middle := r.u(x, mu)
		right := dagger(g(y))
		middle = middle.times(&right)
		return left.times(&middle)
	}}
	turned := func(psi field) field { return func(x site) spinor { return psi(x).colourMultiplied(g(x), false) } }
	psi := randomField(1)
	for _, op := range []string{"wilson", "staggered", "naive"} {
		assert.Less(t, distance(transformed.apply(op, turned(psi)), turned(r.apply(op, psi))), 1e-12, op)
	}
}

var gamma5 = [4][4]complex128{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, -1, 0}, {0, 0, 0, -1}}

func TestAdjoints(t *testing.T) {
	r := reference{small, randomGauge(small)}
	a := randomField(1)
	b := randomField(2)
	chiral := func(psi field) field { return func(x site) spinor { return psi(x).spinMultiplied(gamma5) } }
	want := inner(a, r.apply("wilson", b))
	assert.Less(t, cmplx.Abs(inner(chiral(r.apply("wilson", chiral(a))), b)/want-1), 1e-12)
	for _, op := range []string{"staggered", "naive"} {
		assert.Less(t, cmplx.Abs(inner(r.apply(op, a), b)/inner(a, r.apply(op, b))+1), 1e-12, op)
	}
}
