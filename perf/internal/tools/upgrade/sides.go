package upgrade

import (
	"fmt"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
)

// JudgeSides is Compare with a command line's settings, and its values of --accept and --set-aside.
func JudgeSides(before, after []Unit, s job.Settings, accepted, attemptsSetAside []string) (*Report, error) {
	names, err := ParseAttemptNames(attemptsSetAside, after)
	if err != nil {
		return nil, fmt.Errorf("--set-aside: %w", err)
	}
	r := Compare(before, after, Options{Policy: s.Policy, Keep: s.Keeps, Accepted: accepted, SetAside: names})
	if len(r.Cases) == 0 {
		return nil, fmt.Errorf("--bench %q matches no case on either side", s.Bench)
	}
	noteImportedUnits(r, slices.Concat(before, after))
	return r, nil
}

// noteImportedUnits says what the verdict lacks if another tool did some of the measuring.
func noteImportedUnits(r *Report, units []Unit) {
	var imported []*result.Set
	for _, u := range units {
		if len(u.Settings(result.ImportedFrom)) > 0 {
			imported = append(imported, u.Set)
		}
	}
	if imported == nil {
		return
	}
	r.Notes = slices.Concat(r.Notes, []string{gate.MarginAlone}, formats.Caveats(imported...))
	r.Suggest(func(gate.Case) string { return "" }) // no command of ours repeats them
}

// CasesOf lists the cases of all units.
func CasesOf(units []Unit) []*result.Case {
	var cases []*result.Case
	for _, u := range units {
		cases = append(cases, u.Cases...)
	}
	return cases
}
