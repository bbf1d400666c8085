package gate

import "github.com/kernelgate/kernelgate/perf/internal/data/result"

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
	Faster  Verdict = "faster"  // shown to be faster by more than the margin
	Same    Verdict = "same"    // shown not to be slower by more than the margin
	New     Verdict = "new"     // not in the baseline
	Skipped Verdict = "skipped" // skipped, and not expected
)

// Verdicts lists a case's verdicts, worst first.
var Verdicts = []Verdict{Failed, Slower, Missing, Waived, Noisy, Faster, Same, New, Skipped}

// A Basis is the evidence that a case's figures come from.
type Basis string

// The kinds of evidence.
const (
	Samples   Basis = "samples"    // two sets, taken at different times
	Turns     Basis = "turns"      // pairs, taken in turns
	SameBuild Basis = "same-build" // the program is the one that recorded the baseline
	Values    Basis = "values"     // one imported value a side, with no interval
)

// A Cause says what got slower.
type Cause string

// The causes of a slowdown.
const (
	Code    Cause = "code"
	Machine Cause = "machine" // or its driver, a library or a setting
	Unknown Cause = "unknown"
)

// A Case is the judgement of one case.
type Case struct {
	result.ID
	// Place names the device, and Class the group of like devices, that the judgement is
	// about. They are set only in a report that covers several.
	Place   result.Place
	Class   string
	Verdict Verdict
	Reason  string
	// Undecided says that the case is shown neither to be slower nor to be within its
	// bound. It leaves the run without a verdict.
	Undecided bool
	Basis     Basis // empty unless the two sides were compared
	Cause     Cause // empty unless the case is slower or waived
	// Drift is nil unless a check could tell the machine's change from the code's.
	Drift *Drift
	// Before and After are the gated metric of the old and the new side. They are
	// empty on a side that has no usable samples.
	Before, After result.Metric
	// Earlier and Latest are the whole samples of the old and the new side, including
	// the units that are not gated. Either may be nil.
	Earlier, Latest *result.Case
	// Repeat is a shell command that measures a slower or failed case again.
	Repeat string
	// Comparison is nil unless the two sides were compared.
	*Comparison

	// Worsenings are the other metrics that are shown to be worse. Any makes the case slower.
	Worsenings []Worsening

	unjudgedUnits []string // the allocations that only the old side counted
	unreadUnit    string   // another metric that the new side lacks
	plainlyWorse  bool     // another metric is; see isPlainlyWorse
	otherHardware []string // the differences that prevented a comparison
}

// inDoubt reports whether further samples could settle the case.
func (c Case) inDoubt() bool { return c.Verdict == Noisy || c.Undecided }

// IsSlower reports whether the case is shown to be slower, with or without a waiver.
func (c Case) IsSlower() bool { return c.Verdict == Slower || c.Verdict == Waived }

// overrule replaces a case's verdict, and drops its comparison, whose figures would mislead.
func (c *Case) overrule(v Verdict, reason string) {
	*c = Case{
		ID:      c.ID,
		Verdict: v,
		Reason:  reason,
		Before:  c.Before,
		Earlier: c.Earlier,
		Latest:  c.Latest,
	}
}

// Drift is how the machine has changed for a case since the baseline was recorded.
type Drift struct {
	Change float64
	Slower bool // by more than the margin
}

// A Comparison holds a case's statistics. Changes are relative changes in cost:
// positive is worse.
type Comparison struct {
	Change    float64 // between the medians, or within the pairs; always within the interval
	Low, High float64 // a 95% interval for Change; -1 and infinity with too few samples
	P         float64 // the p-value that benchstat prints; no verdict depends on it
	Margin    float64
	Bound     float64 // the largest High that passes
	// Detectable is the smallest slowdown that the gate would catch, given this much
	// noise. It is infinite if there are too few samples for the test to fire.
	Detectable float64
	Attempts   []Attempt
	// Suspect says that every attempt so far was slower.
	Suspect bool

	tooFewSamples bool // no slowdown, however large, could be shown
	beyondMargin  bool // all samples together show a slowdown, at the corrected level
}
