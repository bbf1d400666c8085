package gate

import "github.com/kernelgate/kernelgate/perf/internal/data/result"

// tenTimesFaster is a change so large that the kernel may have stopped doing its work.
const tenTimesFaster = -0.9

const unknownLeak = "it leaves a thread running, and the old side does not say whether it did"

// checkTraits overrules the times where the kernel behaves differently from the old side's, so
// that the times cannot be trusted. The worker reports that behaviour as result.Traits. An old
// side that was recorded by a release without traits has none, so nothing is known of it.
func (c *Case) checkTraits() {
	was := c.Earlier.Verified()
	is := c.Latest.Verified()
	oldSideHasTraits := was != ""
	unwatched := c.Latest.Has(result.Unwatched)

	startedAccumulating := was == result.Repeatable && is == result.Restartable
	startedFailingVerify := oldSideHasTraits && was != is && is == result.FirstLaunchOnly
	stoppedChangingResult := was == result.FirstLaunchOnly && is == result.Repeatable

	switch {
	case startedAccumulating || startedFailingVerify:
		const remedy = "on the old side they passed; if the kernel now accumulates on purpose, record it again"
		c.overrule(Failed, JoinReasons("wrong result after the timed launches", c.Latest.Rejection, remedy))

	case stoppedChangingResult && c.Verdict == Faster:
		c.overrule(Failed, "the timed launches no longer change the result, and are faster, so they may do nothing; "+
			"if that is on purpose, record it again")

	case stoppedChangingResult:
		c.overrule(Missing, "the timed launches no longer change the result; record it again")

	case !oldSideHasTraits && is == result.FirstLaunchOnly && !unwatched && c.Basis == Samples:
		const remedy = "the old side never checked them; if the kernel keeps a state of its own, record it again"
		c.overrule(Missing, JoinReasons("Verify rejects the timed launches", c.Latest.Rejection, remedy))

	case is == result.Repeatable && unwatched && c.Change < tenTimesFaster:
		c.overrule(Missing, "it is over ten times faster, and nothing shows that the timed launches still write their output, "+
			"as that is in no buffer from Alloc; if they do, record it again")

	case c.startedLeaking() && oldSideHasTraits:
		c.overrule(Failed, "it leaves a thread running, which takes a core from whatever runs next; on the old side it did not")

	case c.startedLeaking() && c.Verdict != Slower:
		c.requireNewRecording(unknownLeak)

	case !oldSideHasTraits && c.Basis == Samples && c.Latest.Has(result.Stalls) && c.IsSlower():
		c.requireNewRecording("some of its launches stall, and the old side's samples leave stalls out")
	}
}

// startedLeaking reports whether the case leaves a thread running, and the old side does not say so.
func (c Case) startedLeaking() bool {
	return c.Latest.Has(result.BusyThread) && !c.Earlier.Has(result.BusyThread)
}

// requireNewRecording leaves a case undecided, because the old side recorded too little to judge it.
func (c *Case) requireNewRecording(reason string) {
	c.Verdict = Noisy
	c.Undecided = true
	c.Cause = ""
	c.Reason = "undecided: " + reason + "; record it again"
}

// unverifiedNotes names the cases for which Verify cannot check the timed launches.
func unverifiedNotes(run *result.Set, cases []Case) []string {
	var names []string
	for _, c := range cases {
		if c.Comparison != nil && run.Find(c.ID).Verified() == result.FirstLaunchOnly {
			names = append(names, c.Name)
		}
	}
	if names == nil {
		return nil
	}
	note := "Verify passes only after the first launch of " + ListSome(names, 3) +
		", so the timed launches are checked only for writing their output"
	return []string{note}
}
