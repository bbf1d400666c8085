// Package report presents a judgement. It decides nothing.
package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/gate"
	"github.com/kernelgate/kernelgate/perf/internal/progress"
)

// A Format writes a report.
type Format = func(io.Writer, *gate.Report) error

// Names lists the formats, the default first.
var Names = []string{"text", "json", "benchstat"}

// headline is the verdict and the counts, in one line.
func headline(r *gate.Report) string {
	return strings.TrimSpace(strings.ToUpper(string(r.Verdict)) + "  " + counts(r))
}

func counts(r *gate.Report) (line string) {
	var parts []string
	for _, v := range gate.Verdicts {
		if n := r.Count(v); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, v))
		}
	}
	if len(parts) > 0 {
		line = fmt.Sprintf("%s: %s", progress.Count(len(r.Cases), "case"), strings.Join(parts, ", "))
	}
	if r.Subset != "" {
		line += " (a subset: " + r.Subset + ")"
	}
	return strings.TrimSpace(line)
}

// worstFirst sorts by verdict, and slower cases by their change.
func worstFirst(r *gate.Report) []gate.Case {
	cases := slices.Clone(r.Cases)
	slices.SortStableFunc(cases, func(a, b gate.Case) int {
		if a.Verdict == gate.Slower && b.Verdict == gate.Slower {
			return cmp.Compare(b.Net, a.Net)
		}
		return cmp.Compare(slices.Index(gate.Verdicts, a.Verdict), slices.Index(gate.Verdicts, b.Verdict))
	})
	return cases
}

// labels returns a function that names a case, with its package where the name
// alone is ambiguous.
func labels(r *gate.Report) func(gate.Case) string {
	uses := map[string]int{}
	for _, c := range r.Cases {
		uses[c.Name]++
	}
	return func(c gate.Case) string {
		if uses[c.Name] > 1 {
			return c.Name + " (" + cmp.Or(c.Pkg, "no pkg") + ")"
		}
		return c.Name
	}
}
