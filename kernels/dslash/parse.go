package dslash

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf"
)

// mostElements limits a lattice, because the kernels count sites and slices in 32 bits.
const mostElements = 1 << 30

var namePattern = regexp.MustCompile(`^op=(wilson|dwf4|staggered|naive)/dtype=(float32|float64)` +
	`/L=(\d+|\d+x\d+x\d+x\d+)(?:/Ls=(\d+))?$`)

func parse(_ perf.Target, name string) (perf.Case, error) {
	match := namePattern.FindStringSubmatch(name)
	if match == nil {
		return perf.Case{}, errors.New("expected op=wilson|dwf4|staggered|naive/dtype=float32|float64" +
			"/L=N or L=XxYxZxT, and for dwf4 optionally /Ls=N")
	}
	s := spec{op: match[1], dtype: match[2]}
	s.ls = operators[s.op].slices
	if ls := match[4]; ls != "" {
		s.ls = parseSize(ls)
		if s.op != "dwf4" || s.ls < 1 {
			return perf.Case{}, errors.New("only op=dwf4 takes Ls, and it is at least 1")
		}
	}
	extents := strings.Split(match[3], "x") // one for all directions, or one for each
	for mu := range s.extent {
		s.extent[mu] = parseSize(extents[mu%len(extents)])
	}
	if err := s.checkLattice(); err != nil {
		return perf.Case{}, err
	}
	return s.asCase(), nil
}

// parseSize reads digits. A number beyond 32 bits gives the largest that fits, which
// checkLattice then refuses.
func parseSize(digits string) int {
	n, _ := strconv.ParseInt(digits, 10, 32)
	return int(n)
}

// checkLattice refuses a lattice that the kernels cannot take.
func (s spec) checkLattice() error {
	elements := float64(s.ls) / 2 // an integer could overflow
	for _, n := range s.extent {
		elements *= float64(n)
	}
	if elements > mostElements {
		return fmt.Errorf("the lattice is too large: Ls times its even sites may be at most %d", mostElements)
	}
	for mu, n := range s.extent {
		switch {
		case n < 4:
			return fmt.Errorf("the extent in %c is %d, which is too small: each is at least 4", "xyzt"[mu], n)
		case n%2 != 0:
			return fmt.Errorf("the extent in %c is %d, which is odd: an even-odd operator needs even extents", "xyzt"[mu], n)
		}
	}
	return nil
}
