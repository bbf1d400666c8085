package tuner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
)

// A Review says how a conf stands against measurements.
type Review struct {
	// Findings are one line each: stale rules by their loss, then faults of the
	// conf, then what could not be judged. Those about a rule start "name:line:".
	Findings []string
	// Numbers of rules. A catch-all or a fallback counts only if it was judged.
	Stale, Current, Unjudged int
}

// evidence is what the measured sizes that reach a rule say about it.
type evidence struct {
	judged     int
	alone      int // sizes at which nothing else was measured
	losses     []loss
	unmeasured []place // where only other configurations were measured
}

type place struct {
	scope scope
	bytes uint64
}

type loss struct {
	place
	best choice
	lead float64
}

// Review follows each measured size through the rules as the plugin would. A
// rule is stale if, at a size that reaches it, a configuration that NCCL can run
// beats its own beyond noise.
func (c *Conf) Review(rows []ncclsweep.Measurement, o Options) (Review, error) {
	all, warnings, err := rank(rows, o)
	if err != nil {
		return Review{}, err
	}
	found, uncovered := c.follow(all, o)
	var review Review
	var stale []int
	var notes []string
	faults := slices.Clone(c.faults)
	for i, r := range c.rules {
		e := &found[i]
		problem, spare := c.inspect(i, e)
		if problem != "" {
			faults = append(faults, fault{r.line, problem})
		}
		switch {
		case len(e.losses) > 0:
			slices.SortStableFunc(e.losses, func(a, b loss) int { return cmp.Compare(b.lead, a.lead) })
			stale = append(stale, i)
		case e.judged > 0:
			review.Current++
			if len(e.unmeasured) > 0 {
				notes = append(notes, c.at(r.line, "judged only in part: "+e.reason(r, all)))
			}
		case !spare:
			review.Unjudged++
			reason := e.reason(r, all)
			if problem != "" {
				reason = "it never applies"
			}
			notes = append(notes, c.at(r.line, "not judged: "+reason))
		case len(e.unmeasured) > 0:
			notes = append(notes, c.at(r.line, "calls fall through to this rule, and "+e.reason(r, all)))
		}
	}
	review.Stale = len(stale)
	slices.SortStableFunc(stale, func(a, b int) int { return cmp.Compare(found[b].losses[0].lead, found[a].losses[0].lead) })
	for _, i := range stale {
		review.Findings = append(review.Findings, c.at(c.rules[i].line, found[i].verdict(c.rules[i], o)))
	}
	review.Findings = append(review.Findings, uncovered...)
	slices.SortStableFunc(faults, func(a, b fault) int { return a.line - b.line })
	for _, f := range slices.Compact(faults) {
		review.Findings = append(review.Findings, c.at(f.line, f.text))
	}
	review.Findings = slices.Concat(review.Findings, notes, warnings)
	return review, nil
}

func (c *Conf) at(line int, text string) string { return fmt.Sprintf("%s:%d: %s", c.name, line, text) }

// follow returns the evidence for each rule, and a finding for each scope with
// sizes that no rule serves.
func (c *Conf) follow(all []series, o Options) (found []evidence, uncovered []string) {
	found = make([]evidence, len(c.rules))
	for _, s := range all {
		var sizes []uint64
	points:
		for _, p := range s.points {
			for i, r := range c.rules {
				if r.matches(s.scope, p.bytes) {
					found[i].add(r.choice, s.scope, p, o)
					if r.runs() {
						continue points
					}
				}
			}
			sizes = append(sizes, p.bytes)
		}
		if len(sizes) > 0 {
			uncovered = append(uncovered, fmt.Sprintf("%s: no rule covers %v at %s bytes, so NCCL gets one channel there", c.name, s.scope, brief(sizes)))
		}
	}
	return found, uncovered
}

func (e *evidence) add(c choice, s scope, p point, o Options) {
	own := slices.IndexFunc(p.ranked, func(m candidate) bool { return m.choice == c })
	rivals := p.rivals(c)
	switch {
	case own >= 0 && len(p.ranked) > 1:
		e.judged++
		if slices.ContainsFunc(rivals, func(r candidate) bool { return o.beats(r, p.ranked[own]) }) {
			e.losses = append(e.losses, loss{place{s, p.bytes}, rivals[0].choice, o.lead(rivals[0], p.ranked[own])})
		}
	case own >= 0:
		e.alone++
	case len(rivals) > 0 && c.algorithm != auto:
		e.unmeasured = append(e.unmeasured, place{s, p.bytes})
	}
}

// inspect says why rule i never applies, if that is a fault. A spare rule is one
// that is there for calls that fall through others.
func (c *Conf) inspect(i int, e *evidence) (problem string, spare bool) {
	r, earlier := c.rules[i], c.rules[:i]
	// A pair that needs certain hardware may rightly have a second rule behind it.
	hides := func(o rule) bool {
		everywhere := (o.choice.algorithm == "ring" || o.choice.algorithm == "tree") && o.choice.protocol != "ll128"
		return o.runs() && (everywhere || o.scope != r.scope || o.choice.pair() == r.choice.pair())
	}
	switch {
	case r.isCatchAll() && r.choice.algorithm != auto && e.judged+e.alone == 0:
		return "it pins ring/simple for calls that were not measured; write auto,auto, and load the plugin of tune --plugin", true
	case r.isCatchAll():
		return "", true
	case r.from > r.to:
		return "the rule matches no size: its minimum is above its maximum", false
	case r.coveredBy(earlier, hides):
		return "earlier rules hide this one, since the first match wins; move it up or remove it", false
	case !r.runs() && (e.judged+e.alone == 0 || !r.coveredBy(c.rules[i+1:], rule.runs)):
		// Generate keeps such a rule if the data names it, and backs it with others.
		return cannotRun(r), false
	}
	return "", r.coveredBy(earlier, func(rule) bool { return true })
}

// within names a place to the reader of a rule.
func (p place) within(r rule) string {
	if p.scope == r.scope {
		return fmt.Sprintf("%d bytes", p.bytes)
	}
	return fmt.Sprintf("%d bytes of %v", p.bytes, p.scope)
}

func (e *evidence) verdict(r rule, o Options) string {
	var losses []string
	for _, l := range e.losses {
		losses = append(losses, fmt.Sprintf("%v by %.1f%% at %s", l.best, 100*l.lead, l.within(r)))
	}
	return fmt.Sprintf("stale: %v is beaten on %s: the best now is %s", r.choice, o.metric(), brief(losses))
}

// reason says what the measurements lack to judge r.
func (e *evidence) reason(r rule, all []series) string {
	switch {
	case len(e.unmeasured) > 0:
		var places []string
		for _, p := range e.unmeasured {
			places = append(places, p.within(r))
		}
		return fmt.Sprintf("%v was not measured at %s", r.choice, brief(places))
	case e.alone > 0:
		return fmt.Sprintf("nothing else was measured against %v", r.choice)
	case slices.ContainsFunc(all, func(s series) bool { return r.scope.covers(s.scope) }):
		return "no measured size reaches it"
	case slices.ContainsFunc(all, func(s series) bool { return r.scope.meets(s.scope) }):
		return fmt.Sprintf("it is for %v, and the measurements have -1 where it has a number", r.scope)
	}
	return fmt.Sprintf("%v was not measured", r.scope)
}
