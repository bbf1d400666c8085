// Package dslash measures the stencils of lattice QCD on a periodic lattice with
// random SU(3) links. One launch reads the odd sites and writes the even ones.
// docs/workloads.md defines the operators.
package dslash

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

// Family is BenchmarkDslash.
func Family() perf.Family { return perf.Family{Name: "Dslash", Cases: cases, Parse: parse} }

// An operator is one column of Grid's table.
type operator struct {
	flops  int64 // a site, as Grid counts them
	spins  int
	hops   int // 8 to the nearest neighbours, and 8 more to the third
	slices int // Ls, unless a name gives another
}

var operators = map[string]operator{
	"wilson": {1344, 4, 8, 1}, "dwf4": {1344, 4, 8, 12}, "staggered": {1146, 1, 16, 1}, "naive": {570, 1, 8, 1},
}

var dtypes = map[string]device.Type{"float32": device.Float32, "float64": device.Float64}

// A site is x, y, z and t.
type site [4]int

// A spec is what a case's name says.
type spec struct {
	op, dtype string
	extent    site
	ls        int
}

func cases(t perf.Target) []perf.Case {
	var all []perf.Case
	for _, op := range []string{"wilson", "dwf4", "staggered", "naive"} {
		for _, dtype := range []string{"float32", "float64"} {
			for _, l := range []int{8, 12, 16, 24, 32} {
				c := spec{op, dtype, site{l, l, l, l}, operators[op].slices}.asCase()
				c.Quick = quick(t, op, dtype, l)
				all = append(all, c)
			}
		}
	}
	return all
}

func quick(t perf.Target, op, dtype string, l int) bool {
	switch {
	case dtype == "float64":
		return op == "wilson" && l == 16
	case t.Backend == device.CUDA:
		return l == 16 || l == 24
	default:
		return l == 16
	}
}

// evenSites is half of the volume.
func (s spec) evenSites() int64 {
	return int64(s.extent[0]/2) * int64(s.extent[1]) * int64(s.extent[2]) * int64(s.extent[3])
}

// The real numbers at one site of one slice, and in all of a site's links.
func (s spec) fieldReals() int { return 6 * operators[s.op].spins }
func (s spec) linkReals() int  { return 18 * operators[s.op].hops }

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
	bytes := s.evenSites() * int64(s.linkReals()+2*s.ls*s.fieldReals()) * dtypes[s.dtype].Size()
	return perf.Case{
		Name: name, Memory: bytes, Setup: s.setup,
		Work: perf.Work{Flops: operators[s.op].flops * int64(s.ls) * s.evenSites(), Bytes: bytes, Precision: dtypes[s.dtype]},
	}
}

var namePattern = regexp.MustCompile(`^op=(wilson|dwf4|staggered|naive)/dtype=(float32|float64)/L=(\d+|\d+x\d+x\d+x\d+)(?:/Ls=(\d+))?$`)

func parse(_ perf.Target, name string) (perf.Case, error) {
	m := namePattern.FindStringSubmatch(name)
	if m == nil {
		return perf.Case{}, errors.New("expected op=wilson|dwf4|staggered|naive/dtype=float32|float64/L=N or L=XxYxZxT, and for dwf4 optionally /Ls=N")
	}
	number := func(digits string) int {
		n, _ := strconv.ParseInt(digits, 10, 32) // too many digits give the largest number
		return int(n)
	}
	s := spec{op: m[1], dtype: m[2], ls: operators[m[1]].slices}
	if m[4] != "" {
		if s.ls = number(m[4]); s.op != "dwf4" || s.ls < 1 {
			return perf.Case{}, errors.New("only op=dwf4 takes Ls, and it is at least 1")
		}
	}
	extents, elements := strings.Split(m[3], "x"), float64(s.ls)/2
	for mu := range s.extent {
		s.extent[mu] = number(extents[mu%len(extents)])
		elements *= float64(s.extent[mu])
	}
	for mu, n := range s.extent {
		switch {
		case elements > mostElements:
			return perf.Case{}, fmt.Errorf("the lattice is too large: Ls times its even sites may be at most %d", mostElements)
		case n < 4:
			return perf.Case{}, fmt.Errorf("the extent in %c is %d, which is too small: each is at least 4", "xyzt"[mu], n)
		case n%2 != 0:
			return perf.Case{}, fmt.Errorf("the extent in %c is %d, which is odd: an even-odd operator needs even extents", "xyzt"[mu], n)
		}
	}
	return s.asCase(), nil
}

// The kernels count sites and slices in 32 bits.
const mostElements = 1 << 30
