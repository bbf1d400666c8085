// Package view presents a plan. It decides nothing.
package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
	"github.com/kernelgate/kernelgate/perf/internal/text/escape"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
	"github.com/kernelgate/kernelgate/perf/internal/tools/plan"
)

// Formats lists them, the default first.
var Formats = []string{"text", "csv", "json", "html"}

// A view is a plan with the rows to show.
type view struct {
	*plan.Plan
	rows    []plan.Estimate
	guesses []*plan.Guess // of the rows, the best one's first
}

func newView(p *plan.Plan, top int) view {
	v := view{p, p.Estimates[:min(len(p.Estimates), cmp.Or(top, len(p.Estimates)))], []*plan.Guess{}}
	seen := map[plan.Guess]bool{}
	for _, e := range v.rows {
		for _, g := range e.Guesses {
			if !seen[*g] {
				seen[*g], v.guesses = true, append(v.guesses, g)
			}
		}
	}
	return v
}

// Write shows the best top layouts, or with 0 all. It returns what the format has no
// place for.
func Write(w io.Writer, p *plan.Plan, format string, top int) (warnings []string, err error) {
	switch v := newView(p, top); format {
	case "csv":
		return v.aside(), v.csv(w)
	case "json":
		return nil, v.json(w)
	case "html":
		return nil, writeHTML(w, p, top)
	default:
		return nil, v.text(w)
	}
}

func (v view) headline() string {
	best := v.Estimates[0]
	return fmt.Sprintf("%s on %s: %s a step, %s samples/s", best.Layout, plural.Count(int(best.Ranks()), "device"), plan.Duration(best.Seconds), rate(best.Rate()))
}

func (v view) scope() []string {
	costs := v.Profile.Name
	if v.Profile.Impl != "" {
		costs += fmt.Sprintf(" (%s %s)", v.Profile.Impl, v.Profile.Dtype)
	}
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
	return []string{fmt.Sprintf("a prediction for %s, with the costs of %s", v.Model, escape.Line(costs)), layouts}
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

// guessLines words the first few.
func (v view) guessLines(few int) (lines []string) {
	for _, g := range v.guesses[:min(len(v.guesses), few)] {
		lines = append(lines, fmt.Sprintf("%s: %s", g.Case, g.Reason))
	}
	if len(v.guesses) > few {
		lines = append(lines, fmt.Sprintf("%d more; --format json has them all", len(v.guesses)-few))
	}
	return lines
}

const fewGuesses = 20

func (v view) aside() []string {
	lines := v.notes()
	if v.TooBig > 0 {
		lines = append(lines, "layouts: "+v.tooBig())
	}
	for _, line := range v.guessLines(fewGuesses) {
		lines = append(lines, "extrapolated: "+line)
	}
	return lines
}

func rate(perSecond float64) string {
	if perSecond < 100 {
		return fmt.Sprintf("%.3g", perSecond)
	}
	return fmt.Sprintf("%.0f", perSecond)
}

var headings = []string{"devices", "dp", "hp", "pp", "microbatches", "step", "samples/s", "compute", "communication", "bubble", "GiB"}

func cells(e plan.Estimate) []string {
	share := func(s float64) string { return fmt.Sprintf("%.1f%%", 100*s) }
	return []string{
		fmt.Sprint(e.Ranks()), fmt.Sprint(e.DP), fmt.Sprint(e.HP), fmt.Sprint(e.PP), fmt.Sprint(e.Microbatches), plan.Duration(e.Seconds),
		rate(e.Rate()), share(e.Compute), share(e.Communication), share(e.Bubble), fmt.Sprint(result.Round(e.GiB, 3)),
	}
}

// guessed lists the kinds of cost that were extrapolated.
func guessed(e plan.Estimate) string {
	var kinds []string
	for _, g := range e.Guesses {
		kinds = append(kinds, g.Kind)
	}
	slices.Sort(kinds)
	return strings.Join(slices.Compact(kinds), ", ")
}

func (v view) text(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "BEST  %s\n  %s\n\n", v.headline(), strings.Join(v.scope(), "\n  "))
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', tabwriter.AlignRight)
	row := func(cells []string, last string) {
		fmt.Fprintln(table, strings.Join(cells, "\t")+"\t"+strings.TrimRight("  "+last, " "))
	}
	if len(v.guesses) > 0 {
		row(headings, "extrapolated")
	} else {
		row(headings, "")
	}
	for _, e := range v.rows {
		row(cells(e), guessed(e))
	}
	_ = table.Flush() // into memory
	if len(v.guesses) > 0 {
		fmt.Fprintf(&out, "\nExtrapolated, the best layout's first; --cases lists what to measure\n  %s\n", strings.Join(v.guessLines(fewGuesses), "\n  "))
	}
	if len(v.Notes) > 0 {
		fmt.Fprintf(&out, "\nNote: %s\n", strings.Join(v.notes(), "\nNote: "))
	}
	_, err := io.WriteString(w, escape.Log(out.String()))
	return err
}

func (v view) csv(w io.Writer) error {
	rows := [][]string{{"dp_degree", "hp_degree", "pp_degree", "num_microbatches", "throughput"}}
	for _, e := range v.rows {
		rows = append(rows, []string{fmt.Sprint(e.DP), fmt.Sprint(e.HP), fmt.Sprint(e.PP), fmt.Sprint(e.Microbatches), tables.Cell(e.Rate())})
	}
	return tables.Write(w, rows)
}

// Scripts depend on these fields: add to them, and never change one.
type (
	jsonPlan struct {
		Schema       int           `json:"schema"`
		Model        string        `json:"model"`
		Devices      int64         `json:"devices"`
		Profile      string        `json:"profile"`
		Impl         string        `json:"impl,omitempty"`
		Dtype        string        `json:"dtype"`
		PerNode      int64         `json:"per_node,omitempty"`
		Memory       float64       `json:"memory_gib,omitempty"`
		Optimizer    string        `json:"optimizer,omitempty"`
		TooBig       int           `json:"too_big"`
		Layouts      []jsonLayout  `json:"layouts"`
		Extrapolated []*plan.Guess `json:"extrapolated"`
		Notes        []string      `json:"notes"`
	}
	jsonLayout struct {
		Devices       int64    `json:"devices"`
		DP            int64    `json:"dp"`
		HP            int64    `json:"hp"`
		PP            int64    `json:"pp"`
		Microbatches  int64    `json:"microbatches"`
		Seconds       float64  `json:"seconds"`
		Rate          float64  `json:"samples_per_second"`
		Compute       float64  `json:"compute"`
		Communication float64  `json:"communication"`
		Bubble        float64  `json:"bubble"`
		GiB           float64  `json:"memory_gib"`
		Extrapolated  []string `json:"extrapolated,omitempty"`
	}
)

func (v view) json(w io.Writer) error {
	p := v.Profile
	out := jsonPlan{1, fmt.Sprint(v.Model), v.Devices, p.Name, p.Impl, p.Dtype, p.PerNode, p.Memory, p.Optimizer, v.TooBig, nil, v.guesses, append([]string{}, v.notes()...)}
	for _, e := range v.rows {
		one := jsonLayout{e.Ranks(), e.DP, e.HP, e.PP, e.Microbatches, e.Seconds, e.Rate(), e.Compute, e.Communication, e.Bubble, e.GiB, nil}
		for _, g := range e.Guesses {
			one.Extrapolated = append(one.Extrapolated, g.Case)
		}
		out.Layouts = append(out.Layouts, one)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(out)
}
