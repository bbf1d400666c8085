package tuner

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// A choice is how NCCL is to do a call. With 0 channels, NCCL picks their number.
type choice struct {
	algorithm, protocol string
	channels            int
}

// auto stands in a rule for NCCL's own choice of algorithm and protocol.
const auto = "auto"

// ringSimple is the one choice that every collective can run on any hardware.
var ringSimple = choice{algorithm: "ring", protocol: "simple"}

// pair names the algorithm and the protocol.
func (c choice) pair() string { return c.algorithm + "/" + c.protocol }

func (c choice) String() string { return fmt.Sprintf("%s/%d", c.pair(), c.channels) }

// A rule is one line of a conf.
type rule struct {
	scope    scope
	from, to uint64 // bytes, both inclusive
	choice   choice
	line     int
}

const maxBytes = math.MaxUint64 // the plugin reads sizes with strtoull

// catchAll is the rule that leaves all of a collective's calls to NCCL.
func catchAll(collective string) rule {
	return rule{
		scope:  scope{collective, unconditional},
		to:     maxBytes,
		choice: choice{algorithm: auto, protocol: auto},
	}
}

// isCatchAll reports whether r is the rule of catchAll, or that rule with ringSimple in place of auto.
func (r rule) isCatchAll() bool {
	all := catchAll(r.scope.collective)
	matchesEveryCall := r.scope == all.scope && r.from == all.from && r.to == all.to
	return matchesEveryCall && (r.choice == all.choice || r.choice == ringSimple)
}

// canRun reports whether NCCL can run the rule's choice. If not, the plugin goes on to later rules.
func (r rule) canRun() bool { return r.choice.algorithm == auto || r.scope.canRun(r.choice) }

func (r rule) matches(s scope, bytes uint64) bool {
	return r.from <= bytes && bytes <= r.to && r.scope.covers(s)
}

// coveredBy reports whether each call that matches r also matches one of the others.
// It considers only those of the others for which counts is true.
func (r rule) coveredBy(others []rule, counts func(rule) bool) bool {
	var overlapping []rule
	for _, o := range others {
		if o.from <= r.to && r.from <= o.to && o.scope.covers(r.scope) && counts(o) {
			overlapping = append(overlapping, o)
		}
	}
	slices.SortFunc(overlapping, func(a, b rule) int { return cmp.Compare(a.from, b.from) })
	firstUncovered := r.from
	for _, o := range overlapping {
		if o.from > firstUncovered {
			return false
		}
		if o.to >= r.to {
			return true
		}
		firstUncovered = max(firstUncovered, o.to+1)
	}
	return false
}

// confLine is the rule as a conf has it.
func (r rule) confLine() string {
	line := fmt.Sprintf("%s,%d,%d,%s,%s,%d", r.scope.collective, r.from, r.to, r.choice.algorithm, r.choice.protocol, r.choice.channels)
	for _, n := range r.scope.conditions {
		line += fmt.Sprintf(",%d", n)
	}
	return line + "\n"
}

// String is the rule as a message names it.
func (r rule) String() string {
	switch {
	case r.to != maxBytes:
		return fmt.Sprintf("%v, %d to %d bytes, %v", r.scope, r.from, r.to, r.choice)
	case r.from > 0:
		return fmt.Sprintf("%v, from %d bytes, %v", r.scope, r.from, r.choice)
	}
	return fmt.Sprintf("%v, all sizes, %v", r.scope, r.choice)
}

// firstFew lists the first four items and counts the rest.
func firstFew[T any](items []T) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = fmt.Sprint(item)
	}
	return gate.ListSome(words, 4)
}
