package gate

import (
	"fmt"
	"slices"
)

// Review has a note for each rule that has no effect. names are all the cases of a class, and
// otherClasses are the further classes that have a baseline.
func (p Policy) Review(names []string, class string, otherClasses []string) (notes []string) {
	note := func(rule fmt.Stringer, problem string) {
		if problem != "" {
			notes = append(notes, fmt.Sprintf("%s: %s %s", p.Rules.Source, rule, problem))
		}
	}
	var earlierMargins []Selector
	for _, m := range p.Rules.Margins {
		note(m, m.whyUnused(earlierMargins, names, class, otherClasses))
		earlierMargins = append(earlierMargins, m.Selector)
	}
	var earlierBounds []Selector
	for _, b := range p.Rules.Bounds {
		note(b, b.whyUnused(earlierBounds, names, class, otherClasses))
		earlierBounds = append(earlierBounds, b.Selector)
	}
	for _, w := range p.Rules.Waivers {
		note(w, w.whyUnused(nil, names, class, otherClasses))
		if w.expired(p.Now) {
			note(w, "has expired")
		}
	}
	for _, rule := range p.Rules.Ignores {
		note(rule, rule.whyUnused(nil, names, class, otherClasses))
	}
	if p.Margin != nil && len(p.Rules.Margins) > 0 {
		notes = append(notes, fmt.Sprintf("--margin %s takes the place of the margins in %s", Percent(*p.Margin), p.Rules.Source))
	}
	if p.Bound != nil && len(p.Rules.Bounds) > 0 {
		notes = append(notes, fmt.Sprintf("--bound %s takes the place of the bounds in %s", Percent(*p.Bound), p.Rules.Source))
	}
	return notes
}

// whyUnused says why a rule selects none of a class's cases. It is empty if the rule selects one,
// or is meant for one of the other classes.
func (s Selector) whyUnused(earlier []Selector, names []string, class string, otherClasses []string) string {
	if !s.appliesTo(class) {
		if slices.Contains(otherClasses, s.Class) {
			return ""
		}
		return "names a class that has no baseline"
	}
	matchesSome := false
	for _, name := range names {
		if !s.Bench.Match(name) {
			continue
		}
		matchesSome = true
		taken := slices.ContainsFunc(earlier, func(e Selector) bool { return e.appliesTo(class) && e.Bench.Match(name) })
		if !taken {
			return ""
		}
	}
	switch {
	case matchesSome:
		return "matches only cases that an earlier rule takes"
	case s.Bench.MatchesInPart(names):
		return "matches no case, only a part of a word; write the whole word, or add .*"
	}
	return "matches no case"
}
