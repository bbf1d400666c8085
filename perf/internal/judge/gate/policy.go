package gate

import (
	"fmt"
	"slices"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/pattern"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// A Policy says how to judge. The zero value is compare's default.
type Policy struct {
	// Margin is the relative slowdown that is tolerated. Nil means that of the
	// first rule that matches, else 2% on a GPU and 5% otherwise.
	Margin *float64
	// Bound is the largest slowdown that a pass may leave open. Nil means that of the
	// first rule that matches, else five margins.
	Bound       *float64
	Strict      bool // the bound is at most one margin
	AnyHardware bool
	// AnyThreads is for a caller that answers for the number of threads itself.
	AnyThreads bool
	// Confirmations is the number of later attempts in which a suspect must be
	// slower again.
	Confirmations int
	// SpareRounds may go to each case that the stored samples leave undecided.
	SpareRounds int
	// Paired says that sample i of one side was taken in turns with that of the other.
	Paired bool

	Rules Rules
	Now   time.Time // at which a waiver must still hold
}

// Rules are what a policy file says.
type Rules struct {
	Source  string // names the file
	Margins []Margin
	Bounds  []Bound
	Waivers []Waiver
	Step    string // the team's training step, as --step takes it; or empty
}

// A Selector chooses the cases of a rule.
type Selector struct {
	Bench pattern.Rule
	Class string // empty for every class
	Line  int    // in the file
}

// A Margin replaces the default one.
type Margin struct {
	Selector
	Margin float64
}

// A Bound replaces the default one.
type Bound struct {
	Selector
	Bound float64
}

// A Waiver lets slower cases pass for a while.
type Waiver struct {
	Selector
	Reason  string
	Ceiling float64   // the largest slowdown that it covers
	Expires time.Time // the start of its last day, in UTC
}

func (s Selector) String() string {
	if s.Class != "" {
		return fmt.Sprintf("%q in %s", s.Bench, s.Class)
	}
	return fmt.Sprintf("%q", s.Bench)
}

func (s Selector) selects(c *result.Case) bool {
	return s.Bench.Match(c.Name) && (s.Class == "" || slices.Contains(c.Settings(result.Class), s.Class))
}

// Covers reports whether s selects every case that other does, as far as their texts show.
func (s Selector) Covers(other Selector) bool {
	return (s.Class == "" || s.Class == other.Class) && s.Bench.Covers(other.Bench)
}

// Among returns the rules as they apply where there are cases of these names: a pattern
// that is one of the names means that case alone.
func (r Rules) Among(names []string) Rules {
	r.Margins = slices.Clone(r.Margins)
	for i := range r.Margins {
		r.Margins[i].Bench = r.Margins[i].Bench.Among(names)
	}
	r.Bounds = slices.Clone(r.Bounds)
	for i := range r.Bounds {
		r.Bounds[i].Bench = r.Bounds[i].Bench.Among(names)
	}
	r.Waivers = slices.Clone(r.Waivers)
	for i := range r.Waivers {
		r.Waivers[i].Bench = r.Waivers[i].Bench.Among(names)
	}
	return r
}

func (m Margin) String() string {
	return fmt.Sprintf("the margin of %s for %s", Percent(m.Margin), m.Selector)
}

func (b Bound) String() string {
	if b.Bench.String() == "" {
		return "the bound of " + Percent(b.Bound)
	}
	return fmt.Sprintf("the bound of %s for %s", Percent(b.Bound), b.Selector)
}

func (w Waiver) String() string {
	return fmt.Sprintf("the waiver of %s for %s until %s (%s)", Percent(w.Ceiling), w.Selector, w.Expires.Format(time.DateOnly), w.Reason)
}

func (w Waiver) expired(now time.Time) bool { return !now.Before(w.Expires.AddDate(0, 0, 1)) }

// Percent words a margin or a ceiling.
func Percent(share float64) string { return fmt.Sprintf("%g%%", result.Round(100*share, 6)) }

// MarginOf is the slowdown that a case may have.
func (p Policy) MarginOf(c *result.Case) float64 {
	if p.Margin != nil {
		return *p.Margin
	}
	for _, m := range p.Rules.Margins {
		if m.selects(c) {
			return m.Margin
		}
	}
	return backend.OfCase(c).Margin
}

// waiverOf returns the first waiver that matches and has not expired. Without one it
// returns the last that has, if any.
func (p Policy) waiverOf(c *result.Case) (active, expired *Waiver) {
	for i := range p.Rules.Waivers {
		w := &p.Rules.Waivers[i]
		switch {
		case !w.selects(c):
		case w.expired(p.Now):
			expired = w
		default:
			return w, nil
		}
	}
	return nil, expired
}

// waive applies its waiver to a slower case.
func (p Policy) waive(c *Case) {
	if c.Verdict != Slower {
		return
	}
	active, expired := p.waiverOf(c.Latest)
	switch {
	case expired != nil:
		c.Reason = Join(expired.String()+" has expired", c.Reason)
	case active == nil:
	case c.Change <= active.Ceiling:
		c.Verdict = Waived
		c.Reason = Join("within "+active.String(), c.Reason)
	default:
		c.Reason = Join("it exceeds "+active.String(), c.Reason)
	}
}

// Review notes the rules that do nothing, given the names of all cases of a class,
// and the other classes that there are.
func (p Policy) Review(names []string, class string, others []string) (notes []string) {
	note := func(rule fmt.Stringer, trouble string) {
		notes = append(notes, fmt.Sprintf("%s: %s %s", p.Rules.Source, rule, trouble))
	}
	review := func(rule fmt.Stringer, s Selector, earlier []Selector) {
		if trouble := s.trouble(earlier, names, class, others); trouble != "" {
			note(rule, trouble)
		}
	}
	var margins, bounds []Selector
	for _, m := range p.Rules.Margins {
		review(m, m.Selector, margins)
		margins = append(margins, m.Selector)
	}
	for _, b := range p.Rules.Bounds {
		review(b, b.Selector, bounds)
		bounds = append(bounds, b.Selector)
	}
	for _, w := range p.Rules.Waivers {
		review(w, w.Selector, nil)
		if w.expired(p.Now) {
			note(w, "has expired")
		}
	}
	if p.Margin != nil && len(p.Rules.Margins) > 0 {
		notes = append(notes, fmt.Sprintf("--margin %s takes the place of the margins in %s", Percent(*p.Margin), p.Rules.Source))
	}
	if p.Bound != nil && len(p.Rules.Bounds) > 0 {
		notes = append(notes, fmt.Sprintf("--bound %s takes the place of the bounds in %s", Percent(*p.Bound), p.Rules.Source))
	}
	return notes
}

// trouble says why a rule does nothing for the cases of a class, or is empty.
func (s Selector) trouble(earlier []Selector, names []string, class string, others []string) string {
	if s.Class != "" && s.Class != class {
		if slices.Contains(others, s.Class) {
			return ""
		}
		return "names a class that has no baseline"
	}
	isTaken := func(name string) bool {
		return slices.ContainsFunc(earlier, func(e Selector) bool { return (e.Class == "" || e.Class == class) && e.Bench.Match(name) })
	}
	switch {
	case slices.ContainsFunc(names, func(name string) bool { return s.Bench.Match(name) && !isTaken(name) }):
		return ""
	case slices.ContainsFunc(names, s.Bench.Match):
		return "matches only cases that an earlier rule takes"
	case s.Bench.MatchesInPart(names):
		return "matches no case, only a part of a word; write the whole word, or add .*"
	}
	return "matches no case"
}
