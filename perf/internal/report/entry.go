package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// An entry is a case as a report lists it.
type entry struct {
	*gate.Case
	// qualifier follows the name, to tell the case from others of that name. It may have
	// the package, the device and the class.
	qualifier string
}

// worstFirst makes entries of cases, and sorts them. It names a case's package or class only
// where that tells cases apart, unless alwaysNameClass is set.
func worstFirst(cases []gate.Case, alwaysNameClass bool) []entry {
	severalClasses := slices.ContainsFunc(cases, func(c gate.Case) bool { return c.Class != cases[0].Class })
	ambiguous := namesInSeveralPackages(cases)
	entries := make([]entry, len(cases))
	for i, c := range cases {
		var qualifier string
		if ambiguous[c.Name] {
			qualifier = " (" + cmp.Or(c.Pkg, "no pkg") + ")"
		}
		qualifier += wrap(" on ", c.Place.String(), "")
		if alwaysNameClass || severalClasses {
			qualifier += wrap(" in ", c.Class, "")
		}
		entries[i] = entry{Case: &cases[i], qualifier: qualifier}
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(
			cmp.Compare(a.verdictOrder(), b.verdictOrder()),
			cmp.Compare(b.possibleSlowdown(), a.possibleSlowdown()),
			cmp.Compare(b.slowdown(), a.slowdown()),
		)
	})
	return entries
}

func namesInSeveralPackages(cases []gate.Case) map[string]bool {
	packages := map[string]string{} // by a case's name
	ambiguous := map[string]bool{}
	for _, c := range cases {
		if pkg, seen := packages[c.Name]; seen && pkg != c.Pkg {
			ambiguous[c.Name] = true
		}
		packages[c.Name] = c.Pkg
	}
	return ambiguous
}

func (e entry) label() string       { return e.Name + e.qualifier }
func (e entry) verdictWord() string { return string(e.Verdict) }

// verdictOrder is 0 for the worst verdict, and larger for better ones.
func (e entry) verdictOrder() int { return slices.Index(gate.Verdicts, e.Verdict) }

// slowdown is the change of a case that is shown to be slower, and 0 for any other.
func (e entry) slowdown() float64 {
	if e.Comparison != nil && e.IsSlower() {
		return e.Change
	}
	return 0
}

// possibleSlowdown is the most that an undecided case may be slower, and -1 for any other.
func (e entry) possibleSlowdown() float64 {
	if e.Undecided {
		return e.High
	}
	return -1
}

func (e entry) item() Item {
	return Item{
		Text:    fmt.Sprintf("%-7s %s", e.Verdict, e.label()),
		Details: nonEmpty(e.sentence(), e.remark(), withPrompt(e.Repeat)),
	}
}
