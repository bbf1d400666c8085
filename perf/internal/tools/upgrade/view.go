package upgrade

import (
	"cmp"
	"fmt"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/report"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// View shows an upgrade as a page for a change ticket.
func View(r *Report) *report.View {
	v := report.Of(&r.Report)
	v.Word = r.Decision()
	v.Scope = v.Summary // the count of cases moves to the second line
	v.Summary = fmt.Sprintf("driver %s to %s, on %s of %s", r.From, r.To, plural.Count(r.GPUs, "device"), plural.Count(r.Hosts, "host"))
	v.Sides = [2]string{cmp.Or(r.Sides[0], "before"), cmp.Or(r.Sides[1], "after")}
	v.Sections = []report.Section{
		{Title: "Regressions", Items: v.CaseItems(isRegression), TextLimit: 20, RepeatsCases: true},
		{Title: "Not cleared", Items: v.CaseItems(isNotCleared), TextLimit: 10, RepeatsCases: true},
		{Title: "Waived", Items: v.CaseItems(isWaived), TextLimit: 10, RepeatsCases: true},
		r.attemptsSection(),
		r.confoundersSection(),
		r.registersSection(),
	}
	v.Brief = true
	v.JSON = func() any { return newJSONReport(r) }
	return v
}

func isRegression(c gate.Case) bool { return c.Verdict == gate.Failed || c.Verdict == gate.Slower }
func isNotCleared(c gate.Case) bool { return c.Verdict == gate.Missing || c.Undecided }
func isWaived(c gate.Case) bool     { return c.Verdict == gate.Waived }

func (r *Report) attemptsSection() report.Section {
	s := report.Section{Title: "Attempts, which are judged together", TextLimit: 20}
	for _, a := range r.Attempts {
		text := fmt.Sprint("attempt ", a.Number)
		if r.GPUs > 1 {
			text += " on " + a.String()
		}
		text += fmt.Sprintf(", %s with driver %s: %s", plural.Count(a.Cases, "case"), a.Driver, a.Decision())
		if a.Worst != "" {
			text += " (" + a.Worst + ")"
		}
		if a.SetAside != "" {
			text += "; it does not count, as " + a.SetAside
		}
		s.Add(text)
	}
	return s
}

func (r *Report) confoundersSection() report.Section {
	s := report.Section{Title: "Confounders: what changed besides the driver", TextLimit: 20}
	for _, c := range r.Confounders {
		text := fmt.Sprintf("%s: %s, was %s", c.Key, c.New, c.Old)
		if c.New == c.Old {
			text = fmt.Sprintf("%s: %s on both sides", c.Key, c.New)
		}
		if len(c.Places) < r.GPUs {
			var places []string
			for _, place := range c.Places {
				places = append(places, place.String())
			}
			text += ", on " + gate.ListSome(places, 2)
		}
		if c.Accepted {
			text += " (accepted)"
		} else if !c.Blocks {
			text += " (cannot move the numbers)"
		}
		s.Add(text)
	}
	return s
}

func (r *Report) registersSection() report.Section {
	s := report.Section{Title: "Registers that the JIT gives a thread", TextLimit: 10}
	for _, change := range r.Registers {
		s.Add(fmt.Sprintf("%s: %d, was %d", change.Kernel, change.New, change.Old))
	}
	return s
}
