package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// A Verdict is the outcome for a run or for a case.
type Verdict string

// A run's verdicts.
const (
	Pass       Verdict = "pass"
	Regression Verdict = "regression"
	Incomplete Verdict = "incomplete"
)

// A case's verdicts.
const (
	Failed  Verdict = "failed"  // it crashed, hung or computed a wrong result
	Slower  Verdict = "slower"  // shown to be slower by more than the margin
	Missing Verdict = "missing" // expected, and absent, skipped or not comparable
	Waived  Verdict = "waived"  // slower, within what a waiver of the policy allows
	Noisy   Verdict = "noisy"   // shown neither to be slower nor to be within the margin; see Case.Undecided
	Faster  Verdict = "faster"
	Same    Verdict = "same" // shown not to be slower by the margin
	New     Verdict = "new"
	Skipped Verdict = "skipped" // and not expected
)

// Verdicts lists a case's verdicts, worst first.
var Verdicts = []Verdict{Failed, Slower, Missing, Waived, Noisy, Faster, Same, New, Skipped}

// A Basis is the evidence that a case's figures come from.
type Basis string

// The bases.
const (
	Samples   Basis = "samples"    // two sets, taken at different times
	Turns     Basis = "turns"      // pairs, taken in turns
	SameBuild Basis = "same-build" // the program is the one that recorded the baseline
	Values    Basis = "values"     // one imported value a side, with no interval
)

// A Culprit is what got slower.
type Culprit string

// The culprits.
const (
	Code    Culprit = "code"
	Machine Culprit = "machine" // or its driver, a library or a setting
	Unknown Culprit = "unknown"
)

// A Report is the judgement of one run.
type Report struct {
	Verdict Verdict
	Cases   []Case
	// Obstacles say why there is no verdict, beyond missing cases.
	Obstacles []string
	// Notes are doubts and differences that do not affect the verdict.
	Notes []string
	// Subset describes the selection, if it left out some of the baseline.
	Subset string
	// Unrecorded counts the cases of the quick suite that the baseline lacks.
	Unrecorded int
	// Sides name the old and the new side for people. They may be empty.
	Sides [2]string
	// Configs are those of the old and the new side that the cases' samples do not show.
	Configs [2][]result.Config
	// JustRecorded says that this very run recorded the baseline.
	JustRecorded bool
	// Paired says that the sides took turns, so that sample i of one belongs with
	// sample i of the other.
	Paired bool
	// Edits is nil unless the working tree changes what the run was judged by.
	Edits *Edits
	// Impact is nil unless a training step was described.
	Impact *Impact
}

// Edits are a change's own edits to the baselines and the policy. They do not
// affect the verdict.
type Edits struct {
	Base string // the revision whose files judged the run
	// Cases are the rows that differ, each with its Class. One that was added is
	// New, and one that was removed is Missing.
	Cases []Case
	// Others are the edits to the policy, each a phrase such as "adds the margin of…".
	Others []string
}

// A Case is the judgement of one case.
type Case struct {
	result.ID
	// Place or Class says which of several devices, or groups of them, it is about.
	Place   result.Place
	Class   string
	Verdict Verdict
	Reason  string
	// Undecided says that the case is shown neither to be slower nor to be within its
	// bound. It leaves the run without a verdict.
	Undecided bool
	Basis     Basis   // empty unless the two sides were compared
	Culprit   Culprit // empty unless the case is slower or waived
	// Drift is nil unless a check could tell the machine's change from the code's.
	Drift *Drift
	// Before and After are empty on a side that has no usable samples.
	Before, After result.Metric
	// Earlier and Latest have the sides' samples, with the units that are not
	// gated. Either may be nil.
	Earlier, Latest *result.Case
	// Repeat is a shell command that measures a slower or failed case again.
	Repeat string
	// Comparison is nil unless the two sides were compared.
	*Comparison

	otherHardware []string
}

// inDoubt reports whether further samples could change the verdict for the better.
func (c Case) inDoubt() bool { return c.Verdict == Noisy || c.Undecided }

// IsSlower reports whether the case is shown to be slower, with or without a waiver.
func (c Case) IsSlower() bool { return c.Verdict == Slower || c.Verdict == Waived }

// Drift is how the machine has changed for a case since the baseline was recorded.
type Drift struct {
	Change float64
	Slower bool // by more than the margin
}

// A Comparison holds a case's statistics. Changes are relative changes in cost:
// positive is worse.
type Comparison struct {
	Change    float64 // between the medians, or within the pairs; always within the interval
	Low, High float64 // a 95% interval for it; -1 and infinity with too few samples
	P         float64 // benchstat's
	Margin    float64
	Bound     float64 // the largest High that passes
	// Detectable is the smallest slowdown that the gate would catch, given this much
	// noise. It is infinite if there are too few samples for the test to fire.
	Detectable float64
	Attempts   []Attempt
	// Suspect says that every attempt so far was slower.
	Suspect bool

	tooFew       bool
	beyondMargin bool // by all samples together, at the corrected level
}

// An Attempt is one set of rounds.
type Attempt struct {
	Samples int
	Change  float64
	Slower  bool
}

// Join makes one reason of several, any of which may be empty.
func Join(reasons ...string) string {
	return strings.Join(slices.DeleteFunc(reasons, func(r string) bool { return r == "" }), "; ")
}

// Some lists the first few names, and counts the rest.
func Some(names []string, few int) string {
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}

// Count is the number of cases with a verdict.
func (r *Report) Count(v Verdict) int {
	n := 0
	for _, c := range r.Cases {
		if c.Verdict == v {
			n++
		}
	}
	return n
}

// MarkIncomplete adds a reason why the run cannot pass.
func (r *Report) MarkIncomplete(reason string) {
	r.Obstacles = append(r.Obstacles, reason)
	if r.Verdict != Regression {
		r.Verdict = Incomplete
	}
}

// Settle lets the cases' verdicts worsen the run's.
func (r *Report) Settle() {
	if r.Count(Failed)+r.Count(Slower) > 0 {
		r.Verdict = Regression
	} else if r.Count(Missing)+r.Undecided() > 0 && r.Verdict != Regression {
		r.Verdict = Incomplete
	}
}

// Suggest sets Repeat where a case is slower or failed.
func (r *Report) Suggest(command func(Case) string) {
	for i, c := range r.Cases {
		if c.Verdict == Slower || c.Verdict == Failed {
			r.Cases[i].Repeat = command(c)
		}
	}
}

// ExitCode is 0, 1 or 3.
func (r *Report) ExitCode() int {
	switch r.Verdict {
	case Pass:
		return 0
	case Regression:
		return 1
	default:
		return 3
	}
}
