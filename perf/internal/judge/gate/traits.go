package gate

import (
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// checkTraits overrules the times where they do not mean what the old side's did.
// An old side from a release that did not look for traits has none.
func (c *Case) checkTraits() {
	was := c.Earlier.Verified()
	is := c.Latest.Verified()
	unwatched := c.Latest.Has(result.Unwatched)
	const suspiciouslyFaster = -0.9
	switch {
	case was == result.Repeatable && is == result.Restartable, was != "" && was != is && is == result.FirstLaunchOnly:
		const remedy = "on the old side they passed; if the kernel now accumulates on purpose, record it again"
		c.overrule(Failed, Join("wrong result after the timed launches", c.Latest.Rejection, remedy))
	case was == result.FirstLaunchOnly && is == result.Repeatable && c.Verdict == Faster:
		c.overrule(Failed, "the timed launches no longer change the result, and are faster, so they may do nothing; if that is on purpose, record it again")
	case was == result.FirstLaunchOnly && is == result.Repeatable:
		c.overrule(Missing, "the timed launches no longer change the result; record it again")
	case was == "" && is == result.FirstLaunchOnly && !unwatched && c.Basis == Samples:
		const remedy = "the old side never checked them; if the kernel keeps a state of its own, record it again"
		c.overrule(Missing, Join("Verify rejects the timed launches", c.Latest.Rejection, remedy))
	case is == result.Repeatable && unwatched && c.Change < suspiciouslyFaster:
		c.overrule(Missing, "it is over ten times faster, and nothing shows that the timed launches still write their output, "+
			"as that is in no buffer from Alloc; if they do, record it again")
	case c.leaks() && was != "":
		c.overrule(Failed, "it leaves a thread running, which takes a core from whatever runs next; on the old side it did not")
	case c.leaks() && c.Verdict != Slower:
		c.doubt(unknownLeak)
	case was == "" && c.Basis == Samples && c.Latest.Has(result.Stalls) && c.IsSlower():
		c.doubt("some of its launches stall, and the old side's samples leave stalls out")
	}
}

const unknownLeak = "it leaves a thread running, and the old side does not say whether it did"

func (c Case) leaks() bool {
	return c.Latest.Has(result.BusyThread) && !c.Earlier.Has(result.BusyThread)
}

func (c *Case) overrule(v Verdict, reason string) {
	*c = Case{ID: c.ID, Verdict: v, Reason: reason, Before: c.Before, Earlier: c.Earlier, Latest: c.Latest}
}

func (c *Case) doubt(reason string) {
	c.Verdict = Noisy
	c.Undecided = true
	c.Culprit = ""
	c.Reason = "undecided: " + reason + "; record it again"
}

// unverified notes the cases whose timed launches Verify cannot vouch for.
func unverified(run *result.Set, cases []Case) []string {
	var names []string
	for _, c := range cases {
		if c.Comparison != nil && run.Find(c.ID).Verified() == result.FirstLaunchOnly {
			names = append(names, c.Name)
		}
	}
	if names == nil {
		return nil
	}
	return []string{"Verify passes only after the first launch of " + Some(names, 3) + ", so the timed launches are checked only for writing their output"}
}
