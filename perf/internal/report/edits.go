package report

import (
	"fmt"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// This file shows what a change does to the baselines and the policy. Such edits do not
// affect the verdict, so a reviewer has to see them.

// editWord says what the change did to a baseline's row.
func (e entry) editWord() string {
	switch {
	case e.Verdict == gate.New:
		return "added"
	case e.Verdict == gate.Missing && len(e.After.Values) == 0 && e.Latest == nil:
		return "removed"
	case e.Verdict == gate.Slower || e.Verdict == gate.Faster:
		return string(e.Verdict)
	}
	return "changed"
}

// editSides are the headings of the columns in a table of edited rows.
func editSides(edits *gate.Edits) [2]string { return [2]string{edits.Base, "this change"} }

// editsLine sums up the edits. It is empty if there are none.
func (v *View) editsLine() string {
	edits := v.report.Edits
	if edits == nil {
		return ""
	}
	tally := map[string]int{}
	for _, e := range v.edits {
		tally[e.editWord()]++
	}
	var counts []string
	for _, word := range []string{"slower", "removed", "changed", "faster", "added"} {
		if tally[word] > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", tally[word], word))
		}
	}
	what := wrap(plural.Count(len(v.edits), "baseline row")+" (", strings.Join(counts, ", "), ")")
	if len(edits.Others) > 0 {
		what = joinNonEmpty(" and ", what, plural.Count(len(edits.Others), "other edit"))
	}
	return fmt.Sprintf("This change edits the baselines or the policy%s. The verdict uses those of %s", wrap(": ", what, ""), edits.Base)
}

// editsSection lists the edits to the policy, then the edited rows.
func (v *View) editsSection() Section {
	s := Section{Title: v.editsLine(), TextLimit: 20}
	if v.report.Edits != nil {
		s.Add(v.report.Edits.Others...)
	}
	for _, e := range v.edits {
		s.Items = append(s.Items, Item{
			Text:    fmt.Sprintf("%-7s %s", e.editWord(), e.label()),
			Details: nonEmpty(e.sentence(), e.Reason),
		})
	}
	return s
}
