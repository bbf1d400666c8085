package gate

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

const rounding = 1e-12

// compare fills in c.Comparison.
func (j *judge) compare(c *Case) (Verdict, string) {
	before := c.Before.Costs()
	after := c.After.Costs()
	all := newRatios(before, after)
	// The bounds hold whether the drift is the machine's or the code's.
	rise := 1.0
	fall := 1.0
	if !OnGPU(c.Latest) {
		rise = max(j.drift, 1)
		fall = min(j.drift, 1)
	}
	c.Comparison = &Comparison{
		Change:     relative(c.Before, c.After.Values),
		Low:        all.lower(intervalLevel)/rise - 1,
		High:       all.upper(intervalLevel)/fall - 1,
		P:          pValue(c.Before.Values, c.After.Values),
		Margin:     j.policy.MarginOf(c.Latest),
		Detectable: math.Inf(1),
	}
	// Samples in two clusters can put the medians where the test's interval is not.
	// Hodges and Lehmann's estimate is the one that belongs to the test.
	if c.Change < c.Low-rounding || c.Change > c.High+rounding {
		c.Change = all.rank(all.len()/2) - 1
	}
	if !CanFire(j.cases(), len(before), len(after)) {
		c.tooFew = true
		return Noisy, fmt.Sprintf("too few samples: %d and %d", len(before), len(after))
	}

	limit := 1 + c.Margin
	corrected := level(j.cases(), len(before), len(after))
	c.Detectable = max(rise*limit*all.rank(all.len()/2)/j.leastShown(before, after)-1, c.Margin)
	c.attempt(before, after)
	confirmed := j.policy.Confirmations == 0 || c.slowerAttempts() > j.policy.Confirmations
	c.beyondMargin = all.lower(corrected)/rise > limit
	switch {
	case c.beyondMargin && confirmed:
		return Slower, Circumstances(c.Earlier, c.Latest)
	case c.Change < 0 && all.upper(corrected)/fall < 1/limit:
		return Faster, ""
	case 1+c.High <= limit:
		return Same, ""
	case all.lower(corrected) > limit && confirmed:
		return Noisy, "most cases are slower, by as much as this machine's times vary"
	case len(c.Attempts) > 1:
		return Noisy, "slower at first, and not confirmed"
	}
	return Noisy, ""
}

// leastShown is the lower bound that has to pass the margin for a case to be slower.
// A check would measure such a case further, so there the samples stand for all of
// its attempts.
func (j *judge) leastShown(before, after []float64) float64 {
	cases := j.cases()
	if j.policy.Confirmations == 0 {
		return newRatios(before, after).lower(level(cases, len(before), len(after)))
	}
	together := continued(after, (j.policy.Confirmations+1)*AttemptRounds)
	shown := newRatios(before, together).lower(level(cases, len(before), len(together)))
	return min(shown, newRatios(before, continued(after, AttemptRounds)).lower(attemptLevel))
}

// continued repeats values until there are at least n.
func continued(values []float64, n int) []float64 {
	return slices.Repeat(values, (n+len(values)-1)/len(values))
}

// MarginAlone is the note on a report that has such cases.
const MarginAlone = "imported results hold one value a case, so they are judged by the margin alone: there is no test, and noise may pass for a change"

const movesNoData = "it moves no data"

// compareValues is compare where a side is imported. Only the medians count.
func (j *judge) compareValues(c *Case) (Verdict, string) {
	margin, change := j.policy.MarginOf(c.Latest), relative(c.Before, c.After.Values)
	c.Comparison = &Comparison{Change: change, Low: -1, High: math.Inf(1), P: math.NaN(), Margin: margin, Detectable: margin, Suspect: true}
	limit := (1 + margin) * (1 + rounding) // so that rounding does not decide at the very margin
	for from, to := range attempts(c.Latest.Samples) {
		own := relative(c.Before, c.After.Values[from:to])
		c.Attempts = append(c.Attempts, Attempt{to - from, own, 1+own > limit})
		c.Suspect = c.Suspect && 1+own > limit
	}
	bytes, counted := c.Latest.Samples[0].Get(result.Bytes)
	flops, _ := c.Latest.Samples[0].Get(result.Flops)
	switch {
	case 1+change < 1/limit:
		return Faster, ""
	case 1+change <= limit:
		return Same, ""
	case counted && bytes == 0 && flops == 0:
		return Noisy, movesNoData
	case j.policy.Confirmations == 0 || c.Suspect && len(c.Attempts) > j.policy.Confirmations:
		return Slower, ""
	}
	return Noisy, "slower at first, and not confirmed"
}

// attempts yields the bounds of each attempt's samples.
func attempts(samples []result.Sample) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from, to := 0, 0; from < len(samples); from = to {
			for to < len(samples) && samples[to].Attempt == samples[from].Attempt {
				to++
			}
			if !yield(from, to) {
				return
			}
		}
	}
}

// attempt tests each attempt by itself.
func (c *Case) attempt(before, after []float64) {
	c.Suspect = true
	for from, to := range attempts(c.Latest.Samples) {
		// The lower bound is beyond the margin if few enough ratios are within it.
		slower := newRatios(before, after[from:to]).atMost(1+c.Margin) <= critical(len(before), to-from, attemptLevel)
		c.Attempts = append(c.Attempts, Attempt{to - from, relative(c.Before, c.After.Values[from:to]), slower})
		c.Suspect = c.Suspect && slower
	}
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

// relative is the change in cost from before's median to that of values.
func relative(before result.Metric, values []float64) float64 {
	if before.Better == result.Higher {
		return stats.Median(before.Values)/stats.Median(values) - 1
	}
	return stats.Median(values)/stats.Median(before.Values) - 1
}
