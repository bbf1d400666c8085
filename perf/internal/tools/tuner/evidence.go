package tuner

import (
	"cmp"
	"fmt"
	"slices"
)

// evidence is what the measured sizes that reach a rule say about it.
type evidence struct {
	judged     int    // sizes at which the rule's choice and another were measured
	alone      int    // sizes at which only the rule's choice was measured
	losses     []loss // sizes at which another choice beats it, the worst first
	unmeasured []call // sizes at which only other choices were measured
}

// A call is one measured size of one scope.
type call struct {
	scope scope
	bytes uint64
}

// A loss is a call at which a rule's choice is beaten.
type loss struct {
	call
	best choice
	lead float64 // of best over the rule's choice
}

// gatherEvidence sends each measured size through the rules, as the plugin would. It returns the
// evidence for each rule, and a finding for each scope with sizes that no rule serves.
func (c *Conf) gatherEvidence(all []series, o Options) (byRule []evidence, uncovered []string) {
	byRule = make([]evidence, len(c.rules))
	for _, s := range all {
		var unserved []uint64
		for _, p := range s.points {
			if !c.followCall(byRule, s.scope, p, o) {
				unserved = append(unserved, p.bytes)
			}
		}
		if len(unserved) > 0 {
			uncovered = append(uncovered, fmt.Sprintf("%s: no rule covers %v at %s bytes, so NCCL gets one channel there",
				c.name, s.scope, firstFew(unserved)))
		}
	}
	for _, e := range byRule {
		slices.SortStableFunc(e.losses, func(a, b loss) int { return cmp.Compare(b.lead, a.lead) })
	}
	return byRule, uncovered
}

// followCall adds a point to the evidence of each rule that it reaches, and reports whether one serves it.
func (c *Conf) followCall(byRule []evidence, s scope, p point, o Options) (served bool) {
	for i, r := range c.rules {
		if !r.matches(s, p.bytes) {
			continue
		}
		byRule[i].add(r.choice, s, p, o)
		if r.canRun() {
			return true
		}
	}
	return false
}

func (e *evidence) add(c choice, s scope, p point, o Options) {
	here := call{scope: s, bytes: p.bytes}
	rivals := p.rivals(c)
	i := slices.IndexFunc(p.ranked, func(m candidate) bool { return m.choice == c })
	if i < 0 {
		if len(rivals) > 0 && c.algorithm != auto {
			e.unmeasured = append(e.unmeasured, here)
		}
		return
	}
	if len(p.ranked) == 1 {
		e.alone++
		return
	}
	e.judged++
	own := p.ranked[i]
	if slices.ContainsFunc(rivals, func(rival candidate) bool { return o.beats(rival, own) }) {
		e.losses = append(e.losses, loss{call: here, best: rivals[0].choice, lead: o.lead(rivals[0], own)})
	}
}

// wasMeasured reports whether the rule's own choice was measured at any size that reaches it.
func (e *evidence) wasMeasured() bool { return e.judged+e.alone > 0 }

// describeFor names a call in a finding about r. It leaves out a scope that is r's own.
func (c call) describeFor(r rule) string {
	if c.scope == r.scope {
		return fmt.Sprintf("%d bytes", c.bytes)
	}
	return fmt.Sprintf("%d bytes of %v", c.bytes, c.scope)
}

// whyStale lists the losses of r.
func (e *evidence) whyStale(r rule, o Options) string {
	var losses []string
	for _, l := range e.losses {
		losses = append(losses, fmt.Sprintf("%v by %.1f%% at %s", l.best, 100*l.lead, l.describeFor(r)))
	}
	return fmt.Sprintf("stale: %v is beaten on %s: the best now is %s", r.choice, o.metric(), firstFew(losses))
}

// whyUnjudged says what the measurements lack to judge r.
func (e *evidence) whyUnjudged(r rule, all []series) string {
	switch {
	case len(e.unmeasured) > 0:
		var calls []string
		for _, c := range e.unmeasured {
			calls = append(calls, c.describeFor(r))
		}
		return fmt.Sprintf("%v was not measured at %s", r.choice, firstFew(calls))
	case e.alone > 0:
		return fmt.Sprintf("nothing else was measured against %v", r.choice)
	case slices.ContainsFunc(all, func(s series) bool { return r.scope.covers(s.scope) }):
		return "no measured size reaches it"
	case slices.ContainsFunc(all, func(s series) bool { return r.scope.overlaps(s.scope) }):
		return fmt.Sprintf("it is for %v, and the measurements have -1 where it has a number", r.scope)
	}
	return fmt.Sprintf("%v was not measured", r.scope)
}
