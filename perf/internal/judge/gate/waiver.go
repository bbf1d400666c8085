package gate

import (
	"fmt"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// A Waiver is a rule that lets slower cases pass for a while.
type Waiver struct {
	Selector
	Reason  string
	Ceiling float64   // the largest slowdown that it covers
	Expires time.Time // the start of its last day, in UTC
}

func (w Waiver) String() string {
	lastDay := w.Expires.Format(time.DateOnly)
	return fmt.Sprintf("the waiver of %s for %s until %s (%s)", Percent(w.Ceiling), w.Selector, lastDay, w.Reason)
}

func (w Waiver) expired(now time.Time) bool { return !now.Before(w.Expires.AddDate(0, 0, 1)) }

// waiverOf returns the first waiver that matches a case and has not expired. If all that match
// have expired, it returns the last of those instead.
func (p Policy) waiverOf(c *result.Case) (active, expired *Waiver) {
	for i := range p.Rules.Waivers {
		w := &p.Rules.Waivers[i]
		if !w.selects(c) {
			continue
		}
		if !w.expired(p.Now) {
			return w, nil
		}
		expired = w
	}
	return nil, expired
}

// applyWaiver lets a slower case pass if a waiver covers it. If a waiver matches and does not
// cover the case, the reason says why not.
func (p Policy) applyWaiver(c *Case) {
	if c.Verdict != Slower {
		return
	}
	active, expired := p.waiverOf(c.Latest)
	switch {
	case active != nil && c.worstChange() <= active.Ceiling:
		c.Verdict = Waived
		c.Reason = JoinReasons("within "+active.String(), c.Reason)
	case active != nil:
		c.Reason = JoinReasons("it exceeds "+active.String(), c.Reason)
	case expired != nil:
		c.Reason = JoinReasons(expired.String()+" has expired", c.Reason)
	}
}
