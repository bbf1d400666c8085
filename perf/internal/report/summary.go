package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// summary is the text that follows the verdict on a report's first line.
func summary(r *gate.Report) string {
	return joinNonEmpty("; ", verdictCounts(r), guarantee(r), unrecordedCases(r))
}

// verdictCounts is a text such as "7 cases: 2 slower, 5 same".
func verdictCounts(r *gate.Report) string {
	undecided := r.Undecided()
	var counts []string
	for _, verdict := range gate.Verdicts {
		if n := r.Count(verdict); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, verdict))
		}
		if verdict == gate.Noisy && undecided > 0 {
			counts[len(counts)-1] += fmt.Sprintf(" (%d undecided)", undecided)
		}
	}
	cases := wrap(plural.Count(len(r.Cases), "case")+": ", strings.Join(counts, ", "), "")
	return joinNonEmpty(" ", cases, wrap("(a subset: ", r.Subset, ")"))
}

// guarantee says how much a pass has shown, and is empty for other verdicts. A run that
// recorded its own baseline has shown nothing, and says so whatever its verdict.
func guarantee(r *gate.Report) string {
	upper, known := r.Upper()
	comparedBuilds := slices.ContainsFunc(r.Cases, func(c gate.Case) bool {
		return c.Comparison != nil && c.Basis != gate.SameBuild
	})
	switch {
	case r.JustRecorded:
		return "this run recorded the baseline, so it compared the code with itself"
	case r.Verdict != gate.Pass || !known:
		return ""
	case !comparedBuilds:
		return "the very same binary recorded the baseline"
	case upper <= 0:
		return "no case is slower"
	}
	return fmt.Sprintf("no case is more than %.0f%% slower", percentRoundedUp(upper))
}

func unrecordedCases(r *gate.Report) string {
	if r.Unrecorded == 0 {
		return ""
	}
	return "the baseline lacks " + plural.Count(r.Unrecorded, "case") + " of the quick suite, which nothing gates"
}
