package policy

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// RuleEdits words the differences between two policies.
func RuleEdits(was, is gate.Rules) []string {
	return slices.Concat(
		differences("margins", was.Margins, is.Margins),
		differences("bounds", was.Bounds, is.Bounds),
		differences("waivers", was.Waivers, is.Waivers),
		stepEdits(was.Step, is.Step),
	)
}

func differences[R fmt.Stringer](kind string, was, is []R) (edits []string) {
	// kept lists the rules that others has too, and words the rest.
	kept := func(verb string, rules, others []R) (both []string) {
		for _, r := range rules {
			if slices.ContainsFunc(others, func(other R) bool { return other.String() == r.String() }) {
				both = append(both, r.String())
			} else {
				edits = append(edits, verb+" "+r.String())
			}
		}
		return both
	}
	if !slices.Equal(kept("removes", was, is), kept("adds", is, was)) {
		edits = append(edits, "changes the order of the "+kind+", of which the first that matches counts")
	}
	return edits
}

// RowEdits judges, by p, the rows that differ between two baselines folders. It lists
// the classes that cannot be read in the first; in the second that is an error.
func RowEdits(was, is string, classes []string, p gate.Policy) (edits []gate.Case, unread []string, err error) {
	p.AnyHardware, p.Rules.Waivers = true, nil
	for _, class := range classes {
		after, err := loadOrEmpty(is, class)
		if err != nil {
			return nil, nil, err
		}
		before, err := loadOrEmpty(was, class)
		if err != nil {
			unread = append(unread, class)
			continue
		}
		edited := func(c *result.Case) bool { return !sameRow(before.Find(c.ID), after.Find(c.ID)) }
		for _, c := range gate.Judge(before.Filter(edited), after.Filter(edited), p).Cases {
			if c.Class = class; c.Latest == nil {
				c.Reason = "its row was removed"
			}
			edits = append(edits, c)
		}
	}
	return edits, unread, nil
}

func loadOrEmpty(root, class string) (*result.Set, error) {
	set, err := baseline.Load(filepath.Join(root, class))
	if errors.Is(err, baseline.ErrAbsent) {
		return &result.Set{}, nil
	}
	if err == nil {
		set.Reclass(class)
	}
	return set, err
}

// sameRow compares all that a verdict rests on.
func sameRow(a, b *result.Case) bool {
	return a != nil && b != nil && len(gate.Hardware(a, b)) == len(gate.Hardware(a, a)) &&
		slices.EqualFunc(a.Samples, b.Samples, func(x, y result.Sample) bool { return slices.Equal(x.Values, y.Values) })
}
