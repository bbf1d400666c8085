package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// Options say how to judge.
type Options struct {
	// Policy's margin also serves among siblings, where its default is wider:
	// healthy cards of one model differ.
	Policy gate.Policy
	// Baseline returns the rows that a class is expected to have, or nil.
	Baseline func(class string, config result.Config) (*result.Set, error)
	Nodes    []string // that should have sent something
}

const siblingMargin = 0.05

// Judge is called once, when everything has been added.
func (f *Fleet) Judge(o Options) (*Report, error) {
	r := &Report{Report: gate.Report{Verdict: gate.Pass}}
	order := result.Order()
	natural := func(a, b string) int { return order(result.ID{Name: a}, result.ID{Name: b}) }
	slices.SortFunc(f.classes, func(a, b *class) int { return cmp.Or(natural(a.name, b.name), natural(a.device, b.device)) })
	heard := map[string]bool{}
	var onHost []string
	onGPUs := false
	for _, c := range f.classes {
		slices.SortFunc(c.gpus, func(a, b *gpu) int { return cmp.Or(natural(a.Host, b.Host), cmp.Compare(a.DeviceID, b.DeviceID)) })
		expected, err := o.Baseline(c.name, c.gpus[0].config)
		if err != nil {
			return nil, err
		}
		r.judgeClass(c, expected, o.Policy)
		for _, g := range c.gpus {
			for host := range strings.SplitSeq(g.Host, "+") { // a log of several nodes
				heard[host] = true
			}
			traits := backend.Of(g.config)
			if traits.OnHost {
				onHost = append(onHost, g.Host)
			}
			onGPUs = onGPUs || traits.OnGPU
		}
	}
	if onHost != nil && onGPUs {
		r.MarkIncomplete("these measured their CPU, so they may have lost their driver: " + gate.Some(onHost, 10))
	}
	r.judgeTelemetry(f.summaries)
	for _, s := range f.summaries {
		heard[s.Node] = true
	}
	if r.Silent = silent(o.Nodes, heard); len(r.Silent) > 0 {
		r.MarkIncomplete(fmt.Sprintf("%s sent nothing: %s", plural.Count(len(r.Silent), "expected node"), gate.Some(r.Silent, 20)))
	}
	if len(heard) == 0 {
		r.MarkIncomplete("nothing was compared: there are no results and no telemetry")
	}
	slices.Sort(f.notes)
	r.Notes = append(r.Notes, slices.Compact(f.notes)...)
	slices.SortStableFunc(r.Outliers, func(a, b Outlier) int { return cmp.Compare(b.Findings[0].Change, a.Findings[0].Change) })
	if r.Settle(); len(r.Outliers) > 0 {
		r.Verdict = gate.Regression
	}
	r.Advise("measure those GPUs again with more --rounds while nothing else runs on them, or widen --bound")
	return r, nil
}

// silent lets a name without a domain stand for one with it.
func silent(nodes []string, heard map[string]bool) (absent []string) {
	short := func(name string) string {
		first, _, _ := strings.Cut(name, ".")
		return first
	}
	shortened := map[string]bool{}
	for name := range heard {
		shortened[short(name)] = true
	}
	for _, node := range nodes {
		if !heard[node] && !shortened[node] && !heard[short(node)] {
			absent = append(absent, node)
		}
	}
	return absent
}

func (r *Report) judgeClass(c *class, expected *result.Set, p gate.Policy) {
	view := Class{Name: c.name, HasBaseline: expected != nil}
	if expected == nil {
		expected = &result.Set{}
	}
	for _, row := range expected.Cases {
		c.number(row.ID)
		r.Configs[0] = append(r.Configs[0], gate.Recording(row))
	}
	var names []string
	for _, id := range c.ids {
		names = append(names, id.Name)
	}
	p.Rules = p.Rules.Among(names)
	j := &classJudge{class: c, expected: expected, policy: p, margin: siblingMargin, perHost: map[string]int{}, findings: make([][]Finding, len(c.gpus))}
	if p.Margin != nil {
		j.margin = *p.Margin
	}
	for _, g := range c.gpus {
		r.Configs[1] = append(r.Configs[1], g.config)
		view.GPUs = append(view.GPUs, g.Place)
		if g.imported() {
			j.perHost[g.Host] = 1 // each of its files is of all its GPUs
		} else {
			j.perHost[g.Host]++
		}
	}
	view.Hosts = len(j.perHost)

	// The typical GPU has samples from across all that are not outliers.
	typical := &result.Set{Better: map[string]string{}}
	first := len(r.Cases)
	for _, id := range slices.SortedFunc(slices.Values(c.ids), result.Order()) {
		one, cells := j.amongSiblings(c.numbers[id], typical)
		view.Rows = append(view.Rows, Row{Case: len(r.Cases), Baseline: math.NaN(), Cells: cells})
		r.Cases = append(r.Cases, one)
	}
	if view.HasBaseline {
		r.againstBaseline(&view, gate.Judge(expected, typical, p))
	} else if !slices.ContainsFunc(r.Cases[first:], func(c gate.Case) bool { return c.Comparison != nil }) {
		r.MarkIncomplete(fmt.Sprintf("nothing was compared in %s: it has no baseline, and no two GPUs have a case in common", c.name))
	}
	for i, findings := range j.findings {
		if findings != nil {
			slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(b.Change, a.Change) })
			r.Outliers = append(r.Outliers, Outlier{c.gpus[i].Place, c.name, findings})
		}
	}
	if r.remark(c, j.perHost); j.thin {
		r.Notes = append(r.Notes, c.name+": with fewer than 3 samples of a case their noise is unknown, so an outlier may be chance")
	}
	r.Classes = append(r.Classes, view)
}

// againstBaseline gives each case the worse of its two verdicts.
func (r *Report) againstBaseline(view *Class, verdict *gate.Report) {
	byID := map[result.ID]gate.Case{}
	for _, c := range verdict.Cases {
		byID[c.ID] = c
	}
	for i := range view.Rows {
		row := &view.Rows[i]
		ours := &r.Cases[row.Case]
		theirs, judged := byID[ours.ID]
		if theirs.Comparison != nil {
			row.Baseline, row.Slower = theirs.Change, theirs.Verdict == gate.Slower
		}
		if row.Slower {
			theirs.Reason = strings.TrimSuffix("the whole fleet is slower than its baseline; "+theirs.Reason, "; ")
		}
		worse := slices.Index(gate.Verdicts, theirs.Verdict) < slices.Index(gate.Verdicts, ours.Verdict)
		if theirs.Verdict == ours.Verdict {
			worse = row.Slower || theirs.Verdict == gate.Same || theirs.Undecided
		}
		if !judged {
			continue
		}
		siblings := *ours
		if worse && (!ours.Undecided || theirs.Verdict != gate.Waived) {
			*ours = theirs
			ours.Class = view.Name
		}
		if siblings.Comparison != nil && theirs.Comparison != nil && !ours.IsSlower() { // a pass states both limits
			ours.High = max(siblings.High, theirs.High)
		}
	}
	for _, obstacle := range verdict.Obstacles {
		r.MarkIncomplete(view.Name + ": " + obstacle)
	}
	for _, note := range verdict.Notes {
		r.Notes = append(r.Notes, view.Name+", against its baseline: "+note)
	}
}

// remark says what makes a class's GPUs less alike than they should be.
func (r *Report) remark(c *class, perHost map[string]int) {
	var pooled, aborted, short []string
	for _, g := range c.gpus {
		if len(g.files) > 1 {
			pooled = append(pooled, g.String())
		}
		if g.aborted != "" {
			aborted = append(aborted, g.String()+" ("+g.aborted+")")
		}
	}
	if aborted != nil {
		r.MarkIncomplete("the run did not finish on " + gate.Some(aborted, 5))
	}
	if pooled != nil {
		r.Notes = append(r.Notes, "results from several files were pooled for "+gate.Some(pooled, 5))
	}
	usual := slices.Sorted(maps.Values(perHost))[len(perHost)/2]
	for _, host := range slices.Sorted(maps.Keys(perHost)) {
		if perHost[host] < usual {
			short = append(short, fmt.Sprintf("%s (%d)", host, perHost[host]))
		}
	}
	shortage := fmt.Sprintf("fewer GPUs than the usual %d came from %s", usual, gate.Some(short, 10))
	if 2*len(short) >= len(perHost) { // nodes of several sizes
		r.Notes = append(r.Notes, shortage)
	} else if short != nil {
		r.MarkIncomplete(shortage)
	}
	for _, key := range slices.Concat([]string{result.Driver, result.Binary}, result.GPUSettings) {
		counts := map[string]int{}
		for _, g := range c.gpus {
			counts[cmp.Or(g.config[key], result.Unknown)]++
		}
		var parts []string
		for _, value := range slices.Sorted(maps.Keys(counts)) {
			parts = append(parts, fmt.Sprintf("%s on %d", value, counts[value]))
		}
		if len(parts) > 1 {
			r.Notes = append(r.Notes, fmt.Sprintf("%s: %s is %s", c.name, key, gate.Some(parts, 5)))
		}
	}
}
