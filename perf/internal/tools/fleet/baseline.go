package fleet

import (
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// wholeFleetSlower starts the reason of a case in which the typical GPU is slower.
const wholeFleetSlower = "the whole fleet is slower than its baseline"

// addBaselineVerdict takes in the gate's verdict on a class's typical GPU against its baseline.
// The class's cases have already been judged among siblings.
func (r *Report) addBaselineVerdict(class *Class, verdict *gate.Report) {
	byID := map[result.ID]gate.Case{}
	for _, c := range verdict.Cases {
		byID[c.ID] = c
	}
	for i := range class.Rows {
		row := &class.Rows[i]
		bySiblings := r.Cases[row.Case]
		byBaseline, judged := byID[bySiblings.ID]
		if !judged {
			continue
		}
		byBaseline.Class = class.Name
		if byBaseline.Comparison != nil {
			row.Baseline = byBaseline.Change
			row.Slower = byBaseline.Verdict == gate.Slower
		}
		if row.Slower {
			byBaseline.Reason = gate.JoinReasons(wholeFleetSlower, byBaseline.Reason)
		}
		r.Cases[row.Case] = worseOf(bySiblings, byBaseline)
	}
	for _, reason := range verdict.Obstacles {
		r.MarkIncomplete(class.Name + ": " + reason)
	}
	for _, note := range verdict.Notes {
		r.Notes = append(r.Notes, class.Name+", against its baseline: "+note)
	}
}

// worseOf chooses which of a case's two judgements the report shows.
func worseOf(bySiblings, byBaseline gate.Case) gate.Case {
	chosen := bySiblings
	if baselinePrevails(bySiblings, byBaseline) {
		chosen = byBaseline
	}
	// A pass says how much slower a case may be, and that has to hold for both comparisons.
	if bySiblings.Comparison != nil && byBaseline.Comparison != nil && !chosen.IsSlower() {
		chosen.High = max(bySiblings.High, byBaseline.High)
	}
	return chosen
}

func baselinePrevails(bySiblings, byBaseline gate.Case) bool {
	verdict := byBaseline.Verdict
	switch {
	case bySiblings.Undecided && verdict == gate.Waived: // a waiver must not clear an undecided GPU
		return false
	case verdict == bySiblings.Verdict:
		return verdict == gate.Slower || verdict == gate.Same || byBaseline.Undecided
	}
	return slices.Index(gate.Verdicts, verdict) < slices.Index(gate.Verdicts, bySiblings.Verdict)
}
