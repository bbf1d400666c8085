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

// verify compares the output with the reference, at the sites that sample chooses.
func (p *problem) verify(d device.Device, u gauge, out device.Buffer) error {
	t := dtypes[p.dtype]
	// A result is about 1 in size, and is the sum of some hundred rounded terms.
	tolerance := 64 * t.Epsilon()
	r := reference{p.spec.extent, u}
	// span reaches from an element's first real to its last, with other elements' in between.
	span := make([]float64, p.fields.at(0, p.fields.reals-1)+1)
	for x, slice := range p.sample() {
		want := r.apply(p.op, p.input(slice))(x)
		if err := device.Floats(d, span, out, t, p.fields.at(p.element(x, slice), 0)); err != nil {
			return err
		}
		got := p.spinor(func(offset int64) float64 { return span[offset] })
		for spin := range got {
			for colour, g := range got[spin] {
				w := want[spin][colour]
				if !(cmplx.Abs(g-w) <= tolerance) { // so that NaN fails too
					return fmt.Errorf("spin %d, colour %d at site %v of slice %d is %.8g, not %.8g", spin, colour, x, slice, g, w)
				}
			}
		}
	}
	return nil
}

// input is one slice of the input field, computed from its seed.
func (p *problem) input(slice int) field {
	t := dtypes[p.dtype]
	return func(x site) spinor {
		first := p.fields.at(p.element(x, slice), 0)
		return p.spinor(func(offset int64) float64 { return device.Value(t, seedIn, first+offset) })
	}
}

// spinor gathers an element of a field. read returns the real at an offset from the element's first.
func (p *problem) spinor(read func(offset int64) float64) (s spinor) {
	for i := range p.fields.reals / 2 {
		s[i/3][i%3] = complex(read(p.fields.at(0, 2*i)), read(p.fields.at(0, 2*i+1)))
	}
	return s
}

const (
	mostVerifiedWhole = 8192 // elements
	randomSamples     = 2048
)

// sample yields the even sites to verify, each with a slice. For a small lattice that is
// every site in every slice. For a large one it is the sites at the edges, in the first and
// the last slice, and then random sites and slices.
func (s spec) sample() iter.Seq2[site, int] {
	whole := s.elements() <= mostVerifiedWhole
	return func(yield func(site, int) bool) {
		for _, x := range s.fixedSites(whole) {
			for slice := range s.ls {
				chosen := whole || slice == 0 || slice == s.ls-1
				if chosen && !yield(x, slice) {
					return
				}
			}
		}
		if whole {
			return
		}
		random := rand.New(rand.NewPCG(3, 4))
		for range randomSamples {
			var x site
			for mu, n := range s.extent {
				x[mu] = random.IntN(n)
			}
			x[0] ^= x.parity() // an odd site gives way to its neighbour
			if !yield(x, random.IntN(s.ls)) {
				return
			}
		}
	}
}

// fixedSites lists all of the even sites, or only those at the edges. There each coordinate
// is within three sites of the boundary, or in the middle, where the CPU's lanes meet.
func (s spec) fixedSites(all bool) []site {
	var coordinates [4][]int
	for mu, n := range s.extent {
		edges := []int{0, 1, 2, n/2 - 1, n / 2, n - 3, n - 2, n - 1}
		for c := range n {
			if all || slices.Contains(edges, c) {
				coordinates[mu] = append(coordinates[mu], c)
			}
		}
	}
	var sites []site
	for _, t := range coordinates[3] {
		for _, z := range coordinates[2] {
			for _, y := range coordinates[1] {
				for _, x := range coordinates[0] {
					if here := (site{x, y, z, t}); here.parity() == 0 {
						sites = append(sites, here)
					}
				}
			}
		}
	}
	return sites
}
