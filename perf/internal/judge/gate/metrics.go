package gate

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

// A Worsening is a metric, other than the case's time, that is shown to be worse.
type Worsening struct {
	Unit          string
	Before, After float64 // the medians
	Change        float64 // in cost; infinite if it starts from nothing
}

func (w Worsening) String() string {
	return fmt.Sprintf("%s went from %s to %s", w.Unit, formatAmount(w.Before), formatAmount(w.After))
}

func formatAmount(v float64) string { return strconv.FormatFloat(result.Round(v, 6), 'f', -1, 64) }

// judgeOtherMetrics calls a case slower if its allocations, or a metric with a declared
// direction, are clearly worse. Each gets the same test and margin as the case's time.
func (j *judge) judgeOtherMetrics(c *Case) {
	for _, was := range j.expected.OtherMetrics(c.Earlier, c.Before.Unit) {
		if j.policy.ignores(c.Latest, was.Unit) || isAmortisedSetUp(c, was.Unit) {
			continue
		}
		is := result.Metric{Unit: was.Unit, Better: was.Better, Values: c.Latest.Values(was.Unit)}
		switch {
		case len(is.Values) == len(c.Latest.Samples) && !slices.ContainsFunc(is.Values, result.IsNoAmount):
			j.judgeMetric(c, was, is)
		case result.IsAllocation(was.Unit): // the new side ran without -benchmem
			c.unjudgedUnits = append(c.unjudgedUnits, was.Unit)
		default:
			c.unreadUnit = was.Unit
		}
	}
	if c.unreadUnit != "" && c.Verdict != Slower {
		c.Verdict = Noisy
		c.Undecided = true
		c.Reason = JoinReasons("undecided: the new side has no usable "+c.unreadUnit+"; record it again, or ignore that unit in the policy", c.Reason)
	}
}

// isAmortisedSetUp reports bytes that come with no allocations. They are those of a benchmark's
// set-up, divided by however many iterations it happened to get.
func isAmortisedSetUp(c *Case, unit string) bool {
	if unit != result.AllocatedBytes {
		return false
	}
	allocations := c.Latest.Values(result.Allocations)
	return len(allocations) > 0 && stats.Median(allocations) == 0
}

func (j *judge) judgeMetric(c *Case, was, is result.Metric) {
	// The tests work on ratios, so zeros are raised to an amount that does not matter.
	floor := 1e-9 * max(slices.Max(was.Values), slices.Max(is.Values))
	if floor == 0 {
		return
	}
	one := Case{ID: c.ID, Earlier: c.Earlier, Latest: c.Latest, Before: atLeast(was, floor), After: atLeast(is, floor)}
	verdict, _ := j.compare(&one)

	// A metric that only moved with the time, as a rate that is worked out from it does, is not judged twice.
	beyondTime := (1+one.Change)/(1+max(c.Change, 0)) - 1
	if was.Unit == result.Allocations {
		beyondTime = one.Change
	}
	if beyondTime <= c.Margin {
		return
	}

	c.plainlyWorse = c.plainlyWorse || isPlainlyWorse(one.Before, one.After, c.Margin)

	w := Worsening{Unit: was.Unit, Before: stats.Median(was.Values), After: stats.Median(is.Values), Change: one.Change}
	if min(w.Before, w.After) == 0 {
		w.Change = math.Inf(1)
	}
	switch {
	case verdict == Slower:
		if c.Verdict != Slower {
			c.Reason = ""
		}
		c.Verdict = Slower
		c.Undecided = false
		c.Worsenings = append(c.Worsenings, w)
		c.Reason = JoinReasons(c.Reason, w.String())
	case verdict == Noisy && c.Verdict != Slower: // which asks for more samples
		c.Verdict = Noisy
		c.Suspect = c.Suspect || one.Suspect
		c.Reason = JoinReasons(c.Reason, w.String()+", which may be noise")
		c.Undecided = c.Undecided || beyondTime > j.policy.BoundOf(*c, c.Margin)
	}
}

// atLeast returns a metric whose values are raised to a floor.
func atLeast(m result.Metric, floor float64) result.Metric {
	m.Values = slices.Clone(m.Values)
	for i, v := range m.Values {
		m.Values[i] = max(v, floor)
	}
	return m
}

// worstChange is the largest change in cost among a compared case's time and its worsenings.
func (c Case) worstChange() float64 {
	worst := c.Change
	for _, w := range c.Worsenings {
		worst = max(worst, w.Change)
	}
	return worst
}

// unjudgedUnitNotes names the allocations that only the old side counted.
func unjudgedUnitNotes(cases []Case) []string {
	var units []string
	for _, c := range cases {
		for _, unit := range c.unjudgedUnits {
			if !slices.Contains(units, unit) {
				units = append(units, unit)
			}
		}
	}
	if units == nil {
		return nil
	}
	return []string{"only the old side has " + ListSome(units, 5) + " for some cases, so that was not compared"}
}
