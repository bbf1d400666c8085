package gate

import (
	"fmt"
	"math"
)

// marginsInBound makes the default bound 25% on a CPU, and 10% on a GPU.
const marginsInBound = 5

// BoundOf is the largest slowdown that a pass may leave open for a case with a margin.
func (p Policy) BoundOf(c Case, margin float64) float64 {
	bound := marginsInBound * margin
	for _, rule := range p.Rules.Bounds {
		if rule.selects(c.Latest) {
			bound = max(rule.Bound, margin)
			break
		}
	}
	if p.Bound != nil {
		bound = *p.Bound
	}
	if p.Strict {
		bound = min(bound, margin)
	}
	if waiver, _ := p.waiverOf(c.Latest); waiver != nil {
		bound += waiver.Ceiling
	}
	return bound
}

// bind holds a compared case to its bound.
func (p Policy) bind(c *Case) {
	c.Bound = p.BoundOf(*c, c.Margin)
	switch {
	case c.Verdict == Slower:
	case c.tooFew:
		c.Undecided = true
	case c.Basis == Values: // there is no interval to hold to it
		if c.Verdict == Noisy && c.Change > c.Bound && c.Reason != movesNoData {
			c.LeaveUndecided(c.Change)
		}
	case c.High > c.Bound:
		c.LeaveUndecided(c.High)
	}
}

// LeaveUndecided marks a case that may be slower by more than its bound.
func (c *Case) LeaveUndecided(upper float64) {
	reason := "undecided: there is no upper limit to its change"
	if !math.IsInf(upper, 0) {
		reason = fmt.Sprintf("undecided: it may be %.1f%% slower, and its bound is %s", 100*upper, Percent(c.Bound))
	}
	c.Undecided = true
	c.Reason = Join(reason, c.Reason)
	if c.Verdict != Waived {
		c.Verdict = Noisy
	}
}

// Undecided counts the cases that are.
func (r *Report) Undecided() int {
	n := 0
	for _, c := range r.Cases {
		if c.Undecided {
			n++
		}
	}
	return n
}

// Advise puts the undecided cases first among the obstacles, with what the user can do.
func (r *Report) Advise(remedy string) {
	subject := fmt.Sprintf("%d cases are undecided: they are shown neither to be slower nor to be within their bounds", r.Undecided())
	switch r.Undecided() {
	case 0:
		return
	case 1:
		subject = "1 case is undecided: it is shown neither to be slower nor to be within its bound"
	}
	r.Obstacles = append([]string{subject + "; " + remedy}, r.Obstacles...)
}

// Upper is the most that any compared case can be slower. It reports false if there is
// none, or if one has no interval.
func (r *Report) Upper() (float64, bool) {
	upper := math.Inf(-1)
	for _, c := range r.Cases {
		if c.Comparison != nil {
			upper = max(upper, c.High)
		}
	}
	return upper, !math.IsInf(upper, 0)
}
