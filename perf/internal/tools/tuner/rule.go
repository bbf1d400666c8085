// Package tuner turns measurements of collectives into rules for an NCCL tuner plugin,
// and judges existing rules against new measurements.
package tuner

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
)

const (
	wildcard = ncclsweep.Any
	maxBytes = math.MaxUint64 // the plugin reads sizes with strtoull
)

// A scope is the calls that a rule or a measurement is about, at any size.
type scope struct {
	collective string
	where      [4]int // nodes, ranks, pipeOps and regBuff
}

var anywhere = [4]int{wildcard, wildcard, wildcard, wildcard}

// covers reports whether every call in t is also in s.
func (s scope) covers(t scope) bool {
	for i, n := range s.where {
		if n != wildcard && n != t.where[i] {
			return false
		}
	}
	return s.collective == t.collective
}

// meets reports whether some call is in both s and t.
func (s scope) meets(t scope) bool {
	for i, n := range t.where {
		if n == wildcard {
			s.where[i] = wildcard
		}
	}
	return s.covers(t)
}

func (s scope) wildcards() (count int) {
	for _, n := range s.where {
		if n == wildcard {
			count++
		}
	}
	return count
}

// compare puts a scope before any that covers it.
func (s scope) compare(t scope) int {
	return cmp.Or(cmp.Compare(s.collective, t.collective), s.wildcards()-t.wildcards(), slices.Compare(s.where[:], t.where[:]))
}

func (s scope) runs(c choice) bool { return ncclsweep.Runnable(s.collective, c.algorithm, c.protocol) }

func (s scope) String() string {
	words := []string{s.collective}
	for i, n := range s.where {
		if n != wildcard {
			words = append(words, fmt.Sprintf("%s=%d", ncclsweep.CountColumns[i+1], n))
		}
	}
	return strings.Join(words, " ")
}

// A choice is a configuration. With 0 channels, NCCL picks their number.
type choice struct {
	algorithm, protocol string
	channels            int
}

func (c choice) pair() string   { return c.algorithm + "/" + c.protocol }
func (c choice) String() string { return fmt.Sprintf("%s/%d", c.pair(), c.channels) }

// A rule is one line of a conf. Its bounds are inclusive.
type rule struct {
	scope    scope
	from, to uint64
	choice   choice
	line     int
}

// auto stands in a rule for NCCL's own choice of algorithm and protocol.
const auto = "auto"

// catchAll leaves a collective's calls to NCCL.
func catchAll(collective string) rule {
	return rule{scope: scope{collective, anywhere}, to: maxBytes, choice: choice{auto, auto, 0}}
}

// isCatchAll also holds for the one pair that every collective can run on any hardware.
func (r rule) isCatchAll() bool {
	all := catchAll(r.scope.collective)
	return r.scope == all.scope && r.from == all.from && r.to == all.to && (r.choice == all.choice || r.choice == choice{"ring", "simple", 0})
}

func (r rule) runs() bool { return r.choice.algorithm == auto || r.scope.runs(r.choice) }

func (r rule) matches(s scope, bytes uint64) bool {
	return r.from <= bytes && bytes <= r.to && r.scope.covers(s)
}

// coveredBy reports whether each call that matches r also matches one of the
// others that count.
func (r rule) coveredBy(others []rule, counts func(rule) bool) bool {
	var near []rule
	for _, o := range others {
		if o.from <= r.to && r.from <= o.to && o.scope.covers(r.scope) && counts(o) {
			near = append(near, o)
		}
	}
	slices.SortFunc(near, func(a, b rule) int { return cmp.Compare(a.from, b.from) })
	next := r.from
	for _, o := range near {
		if o.from > next {
			break
		}
		if o.to >= r.to {
			return true
		}
		next = max(next, o.to+1)
	}
	return false
}

func (r rule) text() string {
	w := r.scope.where
	return fmt.Sprintf("%s,%d,%d,%s,%s,%d,%d,%d,%d,%d\n",
		r.scope.collective, r.from, r.to, r.choice.algorithm, r.choice.protocol, r.choice.channels, w[0], w[1], w[2], w[3])
}

func (r rule) String() string {
	switch {
	case r.to != maxBytes:
		return fmt.Sprintf("%v, %d to %d bytes, %v", r.scope, r.from, r.to, r.choice)
	case r.from > 0:
		return fmt.Sprintf("%v, from %d bytes, %v", r.scope, r.from, r.choice)
	}
	return fmt.Sprintf("%v, all sizes, %v", r.scope, r.choice)
}

// brief lists the first few items and counts the rest.
func brief[T any](items []T) string {
	const most = 4
	var words []string
	for _, item := range items[:min(len(items), most)] {
		words = append(words, fmt.Sprint(item))
	}
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(words, ", "), len(items)-most)
	}
	return strings.Join(words, ", ")
}
