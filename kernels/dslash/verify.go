//go:build linux && cgo

package dslash

import (
	"fmt"
	"iter"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"github.com/kernelgate/kernelgate/perf/device"
)

// verify compares the output with the reference.
func (p *problem) verify(d device.Device, u gauge, out device.Buffer) error {
	t := dtypes[p.dtype]
	// A result is about 1, and the sum of some hundred rounded terms.
	tolerance := 64 * t.Epsilon()
	r := reference{p.spec.extent, u}
	span := make([]float64, p.fields.at(0, p.fields.reals-1)+1)
	for x, slice := range p.sample() {
		want := r.apply(p.op, func(y site) spinor {
			first := p.fields.at(p.element(y, slice), 0)
			return p.spinor(func(offset int64) float64 { return device.Value(t, seedIn, first+offset) })
		})(x)
		if err := device.Floats(d, span, out, t, p.fields.at(p.element(x, slice), 0)); err != nil {
			return err
		}
		got := p.spinor(func(offset int64) float64 { return span[offset] })
		for i := range 12 {
			if g, w := got[i/3][i%3], want[i/3][i%3]; !(cmplx.Abs(g-w) <= tolerance) {
				return fmt.Errorf("spin %d, colour %d at site %v of slice %d is %.8g, not %.8g", i/3, i%3, x, slice, g, w)
			}
		}
	}
	return nil
}

// spinor gathers an element, given the reals from its first one on.
func (p *problem) spinor(at func(offset int64) float64) (s spinor) {
	for i := range p.fields.reals / 2 {
		s[i/3][i%3] = complex(at(p.fields.at(0, 2*i)), at(p.fields.at(0, 2*i+1)))
	}
	return s
}

// sample yields every even site and slice of a small lattice. Of a large one it
// yields each site whose coordinates are all at a boundary or at the seam between
// lanes, in the first and the last slice, and random ones.
func (s spec) sample() iter.Seq2[site, int] {
	const budget = 4096
	whole := s.evenSites()*int64(s.ls) <= 2*budget
	var chosen [4][]int
	for mu, n := range s.extent {
		for c := range n {
			if whole || slices.Contains([]int{0, 1, 2, n/2 - 1, n / 2, n - 3, n - 2, n - 1}, c) {
				chosen[mu] = append(chosen[mu], c)
			}
		}
	}
	return func(yield func(site, int) bool) {
		for i := range len(chosen[0]) * len(chosen[1]) * len(chosen[2]) * len(chosen[3]) {
			var x site
			for mu, rest := 0, i; mu < 4; mu, rest = mu+1, rest/len(chosen[mu]) {
				x[mu] = chosen[mu][rest%len(chosen[mu])]
			}
			for slice := 0; slice < s.ls && (x[0]+x[1]+x[2]+x[3])%2 == 0; slice++ {
				if (whole || slice == 0 || slice == s.ls-1) && !yield(x, slice) {
					return
				}
			}
		}
		random := rand.New(rand.NewPCG(3, 4))
		for i := 0; i < budget/2 && !whole; i++ {
			var x site
			for mu, n := range s.extent {
				x[mu] = random.IntN(n)
			}
			x[0] ^= (x[0] + x[1] + x[2] + x[3]) % 2
			if !yield(x, random.IntN(s.ls)) {
				return
			}
		}
	}
}
