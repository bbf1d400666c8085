// Package dslash measures the stencils of lattice QCD on a periodic lattice with
// random SU(3) links. docs/workloads.md defines the operators.
//
// The code uses these terms:
//
//   - A site is a point of the four-dimensional lattice. It is even or odd, as the sum of
//     its coordinates is. One launch reads the odd sites and writes the even ones.
//   - A field has a spinor at each site: 3 complex colours for each of 4 spins, or of
//     1 spin for the staggered operators.
//   - A hop leads from a site to a neighbour, forward or back in a direction mu.
//   - A link is the 3 by 3 matrix that multiplies the colours of a hop's neighbour.
//   - A slice is one of Ls fields that share the links. Only dwf4 has more than one.
package dslash

import (
	"fmt"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

// Family returns the cases of BenchmarkDslash.
func Family() perf.Family { return perf.Family{Name: "Dslash", Cases: cases, Parse: parse} }

// An operator is one of the stencils that Grid, the lattice QCD library, benchmarks.
type operator struct {
	flops  int64 // for each site, as Grid counts them
	spins  int
	hops   int // 8 to the nearest neighbours, and maybe 8 more to those 3 sites away
	slices int // Ls, unless a case's name gives another
}

var operators = map[string]operator{
	"wilson":    {flops: 1344, spins: 4, hops: 8, slices: 1},
	"dwf4":      {flops: 1344, spins: 4, hops: 8, slices: 12},
	"staggered": {flops: 1146, spins: 1, hops: 16, slices: 1},
	"naive":     {flops: 570, spins: 1, hops: 8, slices: 1},
}

var dtypes = map[string]device.Type{"float32": device.Float32, "float64": device.Float64}

// A site is x, y, z and t. The type also serves for extents along those.
type site [4]int

// parity is 0 for an even site, and 1 for an odd one.
func (x site) parity() int { return (x[0] + x[1] + x[2] + x[3]) % 2 }

// A spec is what a case's name says.
type spec struct {
	op, dtype string
	extent    site
	ls        int // the number of slices
}

func cases(t perf.Target) []perf.Case {
	var all []perf.Case
	for _, op := range []string{"wilson", "dwf4", "staggered", "naive"} {
		for _, dtype := range []string{"float32", "float64"} {
			for _, l := range []int{8, 12, 16, 24, 32} {
				s := spec{op: op, dtype: dtype, extent: site{l, l, l, l}, ls: operators[op].slices}
				c := s.asCase()
				c.Quick = isQuick(t, op, dtype, l)
				all = append(all, c)
			}
		}
	}
	return all
}

func isQuick(t perf.Target, op, dtype string, l int) bool {
	switch {
	case dtype == "float64":
		return op == "wilson" && l == 16
	case t.Backend == device.CUDA:
		return l == 16 || l == 24
	default:
		return l == 16
	}
}

// isWilson reports whether the operator is Wilson's stencil, rather than a staggered one.
func (s spec) isWilson() bool { return operators[s.op].spins == 4 }

// evenSites is half of the volume.
func (s spec) evenSites() int64 {
	return int64(s.extent[0]/2) * int64(s.extent[1]) * int64(s.extent[2]) * int64(s.extent[3])
}

// elements is the number of spinors that a launch writes: one for each even site and slice.
func (s spec) elements() int64 { return s.evenSites() * int64(s.ls) }

// fieldReals is the number of reals in a spinor.
func (s spec) fieldReals() int { return 6 * operators[s.op].spins }

// linkReals is the number of reals in all of one site's links.
func (s spec) linkReals() int { return 18 * operators[s.op].hops }

func (s spec) asCase() perf.Case {
	e := s.extent
	name := fmt.Sprintf("op=%s/dtype=%s/L=%d", s.op, s.dtype, e[0])
	if e != (site{e[0], e[0], e[0], e[0]}) {
		name += fmt.Sprintf("x%dx%dx%d", e[1], e[2], e[3])
	}
	if s.ls != operators[s.op].slices {
		name += fmt.Sprintf("/Ls=%d", s.ls)
	}
	// Each link and each input is read once, and each output is written once.
	realsPerSite := int64(s.linkReals() + 2*s.ls*s.fieldReals())
	bytes := s.evenSites() * realsPerSite * dtypes[s.dtype].Size()
	return perf.Case{
		Name:   name,
		Work:   perf.Work{Flops: operators[s.op].flops * s.elements(), Bytes: bytes, Precision: dtypes[s.dtype]},
		Memory: bytes,
		Setup:  s.setup,
	}
}
