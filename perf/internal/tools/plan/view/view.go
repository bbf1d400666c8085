// Package view presents a plan as text, CSV, JSON or HTML. It decides nothing.
// view.go has the wording that the formats share.
package view

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/text/escape"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
	"github.com/kernelgate/kernelgate/perf/internal/tools/plan"
)

// Formats lists the formats that Write takes, the default first.
var Formats = []string{"text", "csv", "json", "html"}

// Write shows the top best layouts, or all of them if top is 0. It returns as warnings
// what the format has no place for.
func Write(w io.Writer, p *plan.Plan, format string, top int) (warnings []string, err error) {
	switch format {
	case "csv":
		v := newView(p, top)
		return v.csvWarnings(), v.writeCSV(w)
	case "json":
		return nil, newView(p, top).writeJSON(w)
	case "html":
		return nil, newView(p, cmp.Or(top, usualHTMLRows)).writeHTML(w)
	default:
		return nil, newView(p, top).writeText(w)
	}
}

// A view is a plan with the rows to show.
type view struct {
	*plan.Plan
	rows    []plan.Estimate
	guesses []*plan.Guess // the extrapolated costs of the rows, those of the best row first
}

func newView(p *plan.Plan, top int) view {
	v := view{Plan: p, rows: p.Estimates}
	if top != 0 && top < len(v.rows) {
		v.rows = v.rows[:top]
	}
	seen := map[plan.Guess]bool{}
	for _, e := range v.rows {
		for _, g := range e.Guesses {
			if !seen[*g] {
				seen[*g] = true
				v.guesses = append(v.guesses, g)
			}
		}
	}
	return v
}

func (v view) headline() string {
	best := v.Estimates[0]
	devices := plural.Count(int(best.Ranks()), "device")
	return fmt.Sprintf("%s on %s: %s a step, %s samples/s", best.Layout, devices, plan.Duration(best.Seconds), formatRate(best.Rate()))
}

// scope is two lines that say what was predicted, and which layouts were searched.
func (v view) scope() []string {
	costs := v.Profile.Name
	if v.Profile.Impl != "" {
		costs += fmt.Sprintf(" (%s %s)", v.Profile.Impl, v.Profile.Dtype)
	}
	prediction := fmt.Sprintf("a prediction for %s, with the costs of %s", v.Model, escape.Line(costs))

	layouts := fmt.Sprintf("%s of up to %s", plural.Count(len(v.Estimates), "layout"), plural.Count(int(v.Devices), "device"))
	if v.Profile.PerNode > 0 {
		layouts += fmt.Sprintf(", %d a node", v.Profile.PerNode)
	}
	if v.Profile.Optimizer != "" {
		layouts += "; memory with --optimizer " + v.Profile.Optimizer
	}
	if v.TooBig > 0 {
		layouts += "; " + v.tooBig()
	}
	if len(v.rows) < len(v.Estimates) {
		layouts += fmt.Sprintf("; the best %d shown", len(v.rows))
	}
	return []string{prediction, layouts}
}

func (v view) tooBig() string {
	return fmt.Sprintf("%d left out for needing more than %g GiB a device", v.TooBig, v.Profile.Memory)
}

func (v view) notes() (notes []string) {
	for _, note := range v.Notes {
		notes = append(notes, escape.Line(note))
	}
	return notes
}

// guessesOnTerminal is the number of extrapolated costs that text and warnings list.
const guessesOnTerminal = 20

// guessLines describes the first few extrapolated costs, and counts the others.
func (v view) guessLines(few int) (lines []string) {
	for _, g := range v.guesses[:min(len(v.guesses), few)] {
		lines = append(lines, fmt.Sprintf("%s: %s", g.Case, g.Reason))
	}
	if len(v.guesses) > few {
		lines = append(lines, fmt.Sprintf("%d more; --format json has them all", len(v.guesses)-few))
	}
	return lines
}

func formatRate(perSecond float64) string {
	if perSecond < 100 {
		return fmt.Sprintf("%.3g", perSecond)
	}
	return fmt.Sprintf("%.0f", perSecond)
}

var headings = []string{"devices", "dp", "hp", "pp", "microbatches", "step", "samples/s", "compute", "communication", "bubble", "GiB"}

// cells has a cell for each of the headings.
func cells(e plan.Estimate) []string {
	percent := func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
	return []string{
		fmt.Sprint(e.Ranks()),
		fmt.Sprint(e.DP),
		fmt.Sprint(e.HP),
		fmt.Sprint(e.PP),
		fmt.Sprint(e.Microbatches),
		plan.Duration(e.Seconds),
		formatRate(e.Rate()),
		percent(e.Compute),
		percent(e.Communication),
		percent(e.Bubble),
		fmt.Sprint(result.Round(e.GiB, 3)),
	}
}

// guessedKinds lists the kinds of cost that were extrapolated for a layout.
func guessedKinds(e plan.Estimate) string {
	var kinds []string
	for _, g := range e.Guesses {
		kinds = append(kinds, g.Kind)
	}
	slices.Sort(kinds)
	return strings.Join(slices.Compact(kinds), ", ")
}
