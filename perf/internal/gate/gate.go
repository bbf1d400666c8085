// Package gate judges a run against a baseline. It is a pure function of the
// two and a policy; docs/method.md explains the statistics.
package gate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/result"
)

// A Policy says how to judge. The zero value is compare's default.
type Policy struct {
	// Margin is the relative slowdown that is tolerated. Nil means 2% on a GPU
	// and 5% otherwise.
	Margin      *float64
	Strict      bool // a noisy case is an obstacle
	AnyHardware bool
	// Confirmations is the number of later attempts in which a suspect must be
	// slower again.
	Confirmations int
}

// One-sided significance levels.
const (
	runLevel      = 0.025 // for a whole run; shared among its cases
	intervalLevel = 0.025 // for each end of a case's interval
	attemptLevel  = 0.01  // for one attempt by itself
)

// Judge compares a run with the expected cases.
func Judge(expected, run *result.Set, p Policy) *Report {
	r := &Report{Verdict: Pass}
	j := judge{expected: expected, run: run, policy: p, level: runLevel / float64(max(len(expected.Cases), 1))}
	for _, c := range expected.Cases {
		r.Cases = append(r.Cases, j.one(c.ID))
	}
	for _, c := range run.Cases {
		if expected.Find(c.ID) == nil {
			r.Cases = append(r.Cases, j.one(c.ID))
		}
	}
	if r.Count(Failed)+r.Count(Slower) > 0 {
		r.Verdict = Regression
	} else if r.Count(Missing) > 0 {
		r.Verdict = Incomplete
	}
	if len(j.hardware) > 0 {
		r.Obstruct(OtherHardware(j.hardware))
	} else if j.compared == 0 {
		r.Obstruct("nothing was compared: no case was measured on both sides under one name and pkg")
	} else {
		r.Notes = environment(expected, run)
	}
	if j.tooFew > 0 {
		r.Obstruct(fmt.Sprintf("too few samples for the test to fire in %d of %d cases: %d on each side are needed",
			j.tooFew, j.compared, needed(j.level)))
	}
	if run.Aborted != "" {
		r.Obstruct("the run did not finish: " + run.Aborted)
	}
	if p.Strict && r.Count(Noisy) > j.tooFew {
		r.Obstruct("with --strict, a noisy case is not a pass")
	}
	return r
}

// CanFire reports whether a run of so many cases can find one slower, given so
// many samples on each side.
func CanFire(cases, before, after int) bool {
	return critical(before, after, runLevel/float64(max(cases, 1))) >= 0
}

type judge struct {
	expected, run    *result.Set
	policy           Policy
	level            float64 // corrected for the number of cases
	hardware         []string
	compared, tooFew int
}

func (j *judge) one(id result.ID) Case {
	before, after := j.expected.Find(id), j.run.Find(id)
	c := Case{ID: id, Latest: after}
	conclude := func(v Verdict, reason string) Case {
		c.Verdict, c.Reason = v, reason
		return c
	}
	if before != nil && !before.Measured() && before.Failure == "" {
		before = nil // skipped then, so not expected now
	}
	var unusable error
	if before != nil && before.Failure == "" {
		c.Before, unusable = j.expected.Metric(before)
	}
	switch {
	case after != nil && after.Failure != "":
		return conclude(Failed, after.Failure)
	case before == nil && after == nil:
		return conclude(Skipped, j.expected.Find(id).Skip)
	case before == nil && after.Skip != "":
		return conclude(Skipped, after.Skip)
	case before == nil:
		c.After, _ = j.run.Metric(after) // for display only
		return conclude(New, "")
	case after != nil && after.Skip != "":
		return conclude(Missing, "skipped: "+after.Skip)
	case after == nil || len(after.Samples) == 0:
		return conclude(Missing, "the run does not have it")
	case before.Failure != "":
		return conclude(Missing, "it failed on the old side: "+before.Failure)
	case unusable != nil:
		return conclude(Missing, "on the old side, "+unusable.Error())
	}
	if differences := Hardware(before, after); len(differences) > 0 && !j.policy.AnyHardware {
		j.hardware = append(j.hardware, differences...)
		return conclude(Missing, "measured on other hardware")
	}
	if err := result.SameWork(before, after); err != nil {
		return conclude(Missing, err.Error()+"; record it again")
	}
	metric, err := j.run.MetricIn(after, c.Before.Unit)
	if err != nil {
		return conclude(Missing, err.Error())
	}
	if metric.Better = cmp.Or(metric.Better, c.Before.Better); metric.Better != c.Before.Better {
		return conclude(Missing, "the sides declare opposite directions for "+metric.Unit)
	}
	c.After = metric
	j.compared++
	return conclude(j.compare(&c))
}

func (j *judge) margin(c *result.Case) float64 {
	switch {
	case j.policy.Margin != nil:
		return *j.policy.Margin
	case onGPU(c):
		return 0.02
	default:
		return 0.05
	}
}

// compare fills in c.Comparison.
func (j *judge) compare(c *Case) (Verdict, string) {
	before, after := c.Before.Costs(), c.After.Costs()
	margin := j.margin(c.Latest)
	limit := 1 + margin
	measured := newRatios(before, after)
	low, high := measured.bounds(intervalLevel)
	c.Comparison = &Comparison{
		Change: relative(c.Before, c.After.Values), Low: low - 1, High: high - 1,
		P: pValue(c.Before.Values, c.After.Values), Margin: margin, Detectable: math.Inf(1),
	}
	if critical(len(before), len(after), j.level) < 0 {
		j.tooFew++
		return Noisy, fmt.Sprintf("too few samples: %d and %d", len(before), len(after))
	}

	// A slowdown has to remain when the time lost to other processes is given back.
	own := slices.Clone(after)
	for i, s := range c.Latest.Samples {
		if percent, _ := s.Get(result.Preempted); percent > 0 {
			own[i] *= max(1-percent/100, 0.01)
		}
	}
	shown, _ := newRatios(before, own).bounds(j.level)
	apparent, best := measured.bounds(j.level)
	c.Detectable = max(limit*measured.rank(measured.len()/2)/shown-1, margin)
	c.attempt(before, own, limit)

	switch {
	case shown > limit && (j.policy.Confirmations == 0 || c.Suspect && len(c.Attempts) > j.policy.Confirmations):
		return Slower, ""
	case best < 1/limit:
		return Faster, ""
	case high <= limit:
		return Same, ""
	case apparent > limit && shown <= limit:
		return Noisy, "other processes took its cores"
	case len(c.Attempts) > 1:
		return Noisy, "slower at first, and not confirmed"
	}
	return Noisy, ""
}

// attempt tests each attempt by itself.
func (c *Case) attempt(before, own []float64, limit float64) {
	samples := c.Latest.Samples
	c.Suspect = true
	for from, to := 0, 0; from < len(samples); from = to {
		for to < len(samples) && samples[to].Attempt == samples[from].Attempt {
			to++
		}
		shown, _ := newRatios(before, own[from:to]).bounds(attemptLevel)
		c.Attempts = append(c.Attempts, Attempt{to - from, relative(c.Before, c.After.Values[from:to]), shown > limit})
		c.Suspect = c.Suspect && shown > limit
	}
}

// relative is the change in cost from before's median to that of values.
func relative(before result.Metric, values []float64) float64 {
	if before.Better == result.Higher {
		return Median(before.Values)/Median(values) - 1
	}
	return Median(values)/Median(before.Values) - 1
}
