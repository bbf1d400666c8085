package result

import (
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/casename"
)

// VerdictPrefix starts the message with which the harness fails a benchmark for
// its verdict. The samples are sound then, and can be judged or recorded.
const VerdictPrefix = "kernelgate's verdict is "

// An outcome is a "--- FAIL" or "--- SKIP" line, which benchfmt ignores.
type outcome struct {
	ID
	failed bool
	reason string
}

func (o outcome) isFailure() bool { return o.failed }

// addOutcomes records failures and skips in their cases.
func (s *Set) addOutcomes(outcomes []outcome) {
	suffixes := s.suffixes()
	parents := s.parents(outcomes)
	for _, o := range outcomes {
		childFailed, isParent := parents[o.ID]
		if childFailed {
			continue // go test reports a failure again for each parent
		}
		if isParent && (!o.failed || strings.Contains(o.reason, VerdictPrefix)) {
			continue // nothing is wrong with its children's samples
		}
		// go test spells an outcome's name with or without the -N suffix.
		if suffix := suffixes[o.Pkg]; s.Find(o.ID) == nil && !strings.HasSuffix(o.Name, suffix) {
			o.Name += suffix
		}
		if o.reason == "" {
			o.reason = "no reason was given"
		}
		if o.failed {
			s.Case(o.ID).Failure = o.reason
		} else {
			s.Case(o.ID).Skip = o.reason
		}
	}
}

// parents has an entry for each benchmark that has sub-benchmarks. The entry is true if
// one of those failed.
func (s *Set) parents(outcomes []outcome) map[ID]bool {
	parents := map[ID]bool{}
	markParentsOf := func(child ID, failed bool) {
		for name := range casename.Name(child.Name).Parents() {
			parent := ID{child.Pkg, string(name)}
			parents[parent] = parents[parent] || failed
		}
	}
	for _, c := range s.Cases {
		markParentsOf(c.ID, false)
	}
	for _, o := range outcomes {
		markParentsOf(o.ID, o.failed)
	}
	return parents
}
