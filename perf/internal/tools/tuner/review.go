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

// Review follows each measured size through the rules as the plugin would. A
// rule is stale if, at a size that reaches it, a configuration that NCCL can run
// beats its own beyond noise.
func (c *Conf) Review(rows []ncclsweep.Measurement, o Options) (Review, error) {
	all, warnings, err := rank(rows, o)
	if err != nil {
		return Review{}, err
	}
	byRule, uncovered := c.gatherEvidence(all, o)

	var review Review
	var notes []string
	faults := slices.Clone(c.faults)
	for i, r := range c.rules {
		e := &byRule[i]
		problem, isFallback := c.inspect(i, e)
		if problem != "" {
			faults = append(faults, fault{r.line, problem})
		}
		switch {
		case len(e.losses) > 0:
			review.Stale++
		case e.judged > 0:
			review.Current++
			if len(e.unmeasured) > 0 {
				notes = append(notes, c.finding(r.line, "judged only in part: "+e.whyUnjudged(r, all)))
			}
		case isFallback:
			if len(e.unmeasured) > 0 {
				notes = append(notes, c.finding(r.line, "calls fall through to this rule, and "+e.whyUnjudged(r, all)))
			}
		case problem != "":
			review.Unjudged++
			notes = append(notes, c.finding(r.line, "not judged: it never applies"))
		default:
			review.Unjudged++
			notes = append(notes, c.finding(r.line, "not judged: "+e.whyUnjudged(r, all)))
		}
	}
	review.Findings = slices.Concat(c.staleFindings(byRule, o), uncovered, c.faultFindings(faults), notes, warnings)
	return review, nil
}

func (c *Conf) finding(line int, text string) string {
	return fmt.Sprintf("%s:%d: %s", c.name, line, text)
}

// staleFindings puts the rule with the worst loss first.
func (c *Conf) staleFindings(byRule []evidence, o Options) (findings []string) {
	var stale []int
	for i, e := range byRule {
		if len(e.losses) > 0 {
			stale = append(stale, i)
		}
	}
	worstLoss := func(i int) float64 { return byRule[i].losses[0].lead }
	slices.SortStableFunc(stale, func(a, b int) int { return cmp.Compare(worstLoss(b), worstLoss(a)) })
	for _, i := range stale {
		findings = append(findings, c.finding(c.rules[i].line, byRule[i].whyStale(c.rules[i], o)))
	}
	return findings
}

// faultFindings puts the faults in the order of their lines.
func (c *Conf) faultFindings(faults []fault) (findings []string) {
	slices.SortStableFunc(faults, func(a, b fault) int { return cmp.Compare(a.line, b.line) })
	for _, f := range slices.Compact(faults) {
		findings = append(findings, c.finding(f.line, f.text))
	}
	return findings
}

// inspect finds a fault in rule i, such as that it can never apply. It also reports whether
// the rule is a fallback: one that is there for the calls that other rules let through.
func (c *Conf) inspect(i int, e *evidence) (problem string, isFallback bool) {
	r := c.rules[i]
	earlier := c.rules[:i]
	later := c.rules[i+1:]
	switch {
	case r.isCatchAll() && r.choice.algorithm != auto && !e.wasMeasured():
		return "it pins ring/simple for calls that were not measured; write auto,auto, and load the plugin of tune --plugin", true
	case r.isCatchAll():
		return "", true
	case r.from > r.to:
		return "the rule matches no size: its minimum is above its maximum", false
	case r.coveredBy(earlier, r.canBeHiddenBy):
		return "earlier rules hide this one, since the first match wins; move it up or remove it", false
	}
	if !r.canRun() {
		// Generate keeps such a rule if it won in the data, and puts others behind it. That is no fault.
		asGenerated := e.wasMeasured() && r.coveredBy(later, rule.canRun)
		if !asGenerated {
			return cannotRun(r), false
		}
	}
	return "", r.coveredBy(earlier, func(rule) bool { return true })
}

// canBeHiddenBy reports whether it is a fault for an earlier rule to match r's calls. It is not if
// the earlier rule needs certain hardware, and r offers another pair for the same scope.
func (r rule) canBeHiddenBy(earlier rule) bool {
	if !earlier.canRun() {
		return false
	}
	c := earlier.choice
	runsOnAnyHardware := (c.algorithm == "ring" || c.algorithm == "tree") && c.protocol != "ll128"
	return runsOnAnyHardware || earlier.scope != r.scope || c.pair() == r.choice.pair()
}
