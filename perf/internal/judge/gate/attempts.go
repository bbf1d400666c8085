package gate

import (
	"iter"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// An Attempt is one set of rounds. Noise can last for seconds, so a check measures a case that
// seems slower again after a pause, and calls it slower only if the later attempts agree.
type Attempt struct {
	Samples int
	Change  float64
	Slower  bool
}

// attemptLevel is the one-sided significance level for one attempt by itself.
const attemptLevel = 0.025

const notConfirmed = "slower at first, and not confirmed"

// attemptRanges yields the indexes from and to for which samples[from:to] is one attempt.
func attemptRanges(samples []result.Sample) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		from := 0
		for from < len(samples) {
			to := from + 1
			for to < len(samples) && samples[to].Attempt == samples[from].Attempt {
				to++
			}
			if !yield(from, to) {
				return
			}
			from = to
		}
	}
}

// testAttempts tests the costs of each attempt by themselves. It sets c.Attempts and c.Suspect.
func (c *Case) testAttempts(before, after []float64) {
	for from, to := range attemptRanges(c.Latest.Samples) {
		// The lower bound is beyond the margin if few enough ratios are within the margin.
		withinMargin := newRatios(before, after[from:to]).countUpTo(1 + c.Margin)
		c.Attempts = append(c.Attempts, Attempt{
			Samples: to - from,
			Change:  medianChange(c.Before, c.After.Values[from:to]),
			Slower:  withinMargin <= criticalU(len(before), to-from, attemptLevel),
		})
	}
	c.Suspect = c.slowerAttempts() == len(c.Attempts)
}

func (c *Case) slowerAttempts() int {
	n := 0
	for _, a := range c.Attempts {
		if a.Slower {
			n++
		}
	}
	return n
}

// IsUnconfirmed reports whether a case's samples together show it to be slower, while too
// few of its attempts do.
func (c Case) IsUnconfirmed() bool {
	return c.Verdict == Noisy && c.Comparison != nil && c.beyondMargin
}
