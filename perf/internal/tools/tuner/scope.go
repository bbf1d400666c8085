package tuner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
)

// A scope is the calls that a rule or a measurement is about, at any size.
type scope struct {
	collective string
	conditions conditions
}

// conditions has a number, or the wildcard, for each of conditionNames.
type conditions [4]int

const wildcard = ncclsweep.Any

var (
	conditionNames = [...]string{"nodes", "ranks", "pipeOps", "regBuff"}
	unconditional  = conditions{wildcard, wildcard, wildcard, wildcard}
)

// covers reports whether every call in t is also in s.
func (s scope) covers(t scope) bool {
	for i, n := range s.conditions {
		if n != wildcard && n != t.conditions[i] {
			return false
		}
	}
	return s.collective == t.collective
}

// overlaps reports whether some call is in both s and t.
func (s scope) overlaps(t scope) bool {
	for i, n := range s.conditions {
		other := t.conditions[i]
		if n != wildcard && other != wildcard && n != other {
			return false
		}
	}
	return s.collective == t.collective
}

func (s scope) wildcards() (count int) {
	for _, n := range s.conditions {
		if n == wildcard {
			count++
		}
	}
	return count
}

// compare puts a scope before any that covers it.
func (s scope) compare(t scope) int {
	return cmp.Or(
		cmp.Compare(s.collective, t.collective),
		cmp.Compare(s.wildcards(), t.wildcards()),
		slices.Compare(s.conditions[:], t.conditions[:]),
	)
}

// canRun reports whether NCCL has a choice's algorithm and protocol for the scope's collective.
func (s scope) canRun(c choice) bool {
	return ncclsweep.Runnable(s.collective, c.algorithm, c.protocol)
}

func (s scope) String() string {
	words := []string{s.collective}
	for i, n := range s.conditions {
		if n != wildcard {
			words = append(words, fmt.Sprintf("%s=%d", conditionNames[i], n))
		}
	}
	return strings.Join(words, " ")
}
