package plan

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// Impact prices a report's changes. The step's costs are those of the old side, which
// may have more cases than were judged, and of any further results.
func Impact(w workload.Workload, judged []gate.Case, old, further []*result.Case) *gate.Impact {
	classes := (&result.Set{Cases: old}).Settings(result.Class)
	further = slices.DeleteFunc(slices.Clone(further), covered(old))
	if len(classes) < 2 {
		return impactOf(w, judged, slices.Concat(old, further))
	}
	var all []*gate.Impact
	for _, class := range classes {
		foreign := func(c *result.Case) bool {
			return c == nil || slices.ContainsFunc(c.Settings(result.Class), func(other string) bool { return other != class })
		}
		own := slices.DeleteFunc(slices.Clone(judged), func(c gate.Case) bool { return foreign(c.Earlier) })
		one := impactOf(w, own, slices.DeleteFunc(slices.Concat(old, further), foreign))
		one.Class, all = class, append(all, one)
	}
	return slices.MaxFunc(all, func(a, b *gate.Impact) int { return cmp.Compare(a.Change(), b.Change()) }) // NaN, for none, is least
}

// covered reports the cases of a kind for which the old side has costs of its own.
func covered(old []*result.Case) func(*result.Case) bool {
	kind := func(c *result.Case) series {
		s, _, _ := classify(c.Name)
		if s.family == "Collective" {
			s.variant = ""
		}
		return s
	}
	has := map[series]bool{}
	for _, c := range old {
		has[kind(c)] = has[kind(c)] || usable(c)
	}
	return func(c *result.Case) bool { return has[kind(c)] }
}

// changes are what a report shows of the cases that a profile can use.
type changes struct {
	compared []*result.Case
	ratios   map[string]float64 // of those that were shown to have changed
	noisy    map[string]bool
}

// changesIn takes each case's slowest device on each side: a step waits for that.
func changesIn(judged []gate.Case) changes {
	c := changes{ratios: map[string]float64{}, noisy: map[string]bool{}}
	before, after := map[string]float64{}, map[string]float64{}
	for _, one := range judged {
		if one.Comparison == nil || one.Earlier == nil || !usable(one.Earlier) {
			continue
		}
		name, time := one.Earlier.Name, stats.Median(one.Earlier.Values(result.Time))
		c.compared, before[name] = append(c.compared, one.Earlier), max(before[name], time)
		switch one.Verdict {
		case gate.Slower, gate.Waived, gate.Faster:
			time *= 1 + one.Change
		case gate.Noisy:
			c.noisy[name] = true
		}
		after[name] = max(after[name], time)
	}
	for name := range before {
		if after[name] != before[name] {
			c.ratios[name] = after[name] / before[name]
		}
	}
	return c
}

// A forecast applies changes to a profile. An op changes as the compared cases nearest
// to it did, even where the profile prices it by others, which were not measured again.
type forecast struct {
	changes
	profile *Profile
	judged  *ledger // of the compared cases
}

func (f forecast) sources(o op) []source {
	f.judged.used = f.judged.used[:0]
	f.judged.price(o)
	q := f.judged.quotes[o]
	if q.guess != nil && o.kind != gemm && f.isFar(o, q.sources[0].name) {
		return nil
	}
	return q.sources
}

// isFar reports that a case's size says nothing of an op's. Below the first bound all
// is latency, and above the second all is bandwidth.
func (f forecast) isFar(o op, name string) bool {
	bounded := func(bytes int64) int64 { return min(max(bytes, 4<<10), 16<<20) }
	_, measured, _ := classify(name)
	bytes := f.profile.message(o)
	if o.kind != allreduce && o.kind != sendrecv {
		_, bytes = f.profile.stream(o)
	}
	return apart(bounded(measured.bytes), bounded(bytes)) > apart(1, 16)
}

func (f forecast) with(ratios map[string]float64) *ledger {
	l := f.profile.ledger()
	l.factor = func(o op) float64 {
		factor := 1.0
		for _, s := range f.sources(o) {
			factor *= math.Pow(cmp.Or(ratios[s.name], 1), s.weight)
		}
		return factor
	}
	return l
}

func impactOf(w workload.Workload, judged []gate.Case, costs []*result.Case) *gate.Impact {
	none := func(why string) *gate.Impact { return &gate.Impact{Step: w.String(), Obstacle: why} }
	f := forecast{changes: changesIn(judged)}
	if f.compared == nil {
		return none("no GEMM of real numbers, stream, allreduce or sendrecv was compared")
	}
	var err error
	if f.profile, err = Measured("the old side", costs, w.Options); err != nil {
		return none(err.Error())
	}
	compared, err := Measured("the old side", f.compared, f.profile.Options)
	if err != nil {
		return none(err.Error())
	}
	f.judged = compared.ledger()
	was := f.with(nil)
	before, ok := was.estimate(w.Step)
	if !ok {
		return none(f.profile.refusal(was.all).Error())
	}
	if !slices.ContainsFunc(was.all, func(q *quote) bool { return f.sources(q.op) != nil }) {
		return none("none of the kernels that it uses was compared")
	}
	if !slices.ContainsFunc(slices.Collect(maps.Keys(f.behind(was.all))), func(name string) bool { return !f.noisy[name] }) {
		return none("every compared kernel that it uses is noisy")
	}
	is := f.with(f.ratios)
	after, _ := is.estimate(w.Step)
	impact := &gate.Impact{Step: w.String(), Before: before.Seconds, After: after.Seconds, Caveats: f.caveats(was.all)}
	for _, c := range judged {
		if c.Comparison != nil && c.Verdict != gate.Same && strings.HasPrefix(c.Name, "Training/"+w.Step.String()+"/") {
			impact.Caveats = slices.Insert(impact.Caveats, 0, fmt.Sprintf("the step itself was measured at %+.1f%% (%s)", 100*c.Change, c.Verdict))
			break
		}
	}
	impact.Caveats = slices.Concat(impact.Caveats, f.profile.results.doubts, f.profile.oneNode(w.Ranks()))
	for _, name := range slices.Sorted(maps.Keys(f.behind(was.all))) {
		if ratio, changed := f.ratios[name]; changed {
			alone, _ := f.with(map[string]float64{name: ratio}).estimate(w.Step)
			impact.Causes = append(impact.Causes, gate.Cause{Name: name, Change: ratio - 1, Effect: alone.Seconds/before.Seconds - 1})
		}
	}
	slices.SortStableFunc(impact.Causes, func(a, b gate.Cause) int { return cmp.Compare(math.Abs(b.Effect), math.Abs(a.Effect)) })
	rerank(w, impact, was, is)
	return impact
}

// behind has the compared cases that the quotes follow.
func (f forecast) behind(quotes []*quote) map[string]bool {
	names := map[string]bool{}
	for _, q := range quotes {
		for _, s := range f.sources(q.op) {
			names[s.name] = true
		}
	}
	return names
}

func (f forecast) caveats(quotes []*quote) (caveats []string) {
	kinds := func(remark string, chosen func(*quote) bool) {
		var names []string
		for _, q := range quotes {
			if name := q.op.kind.String(); chosen(q) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		if names != nil {
			caveats = append(caveats, remark+": "+strings.Join(names, ", "))
		}
	}
	kinds("left out", func(q *quote) bool { return q.sources == nil })
	kinds("not compared", func(q *quote) bool { return q.sources != nil && f.sources(q.op) == nil })
	kinds("extrapolated", func(q *quote) bool { return q.guess != nil || q.sources != nil && f.judged.quotes[q.op].guess != nil })
	noisy := f.behind(quotes)
	if maps.DeleteFunc(noisy, func(name string, _ bool) bool { return !f.noisy[name] }); len(noisy) > 0 {
		caveats = append(caveats, plural.Count(len(noisy), "noisy case")+" taken as unchanged")
	}
	return caveats
}

// rerank finds the best layouts of as many devices.
func rerank(w workload.Workload, impact *gate.Impact, was, is *ledger) {
	steps, _, _ := was.candidates(Question{Model: w.Model, Devices: w.Ranks()}) // if none fits, there is no best
	steps = slices.DeleteFunc(steps, func(s mlp.Step) bool { return s.Ranks() != w.Ranks() })
	before, after := was.rank(steps), is.rank(steps)
	if len(before) > 0 {
		impact.BestBefore = best(before, w.Layout, after[0].Layout)
		impact.BestAfter = best(after, impact.BestBefore, w.Layout)
	}
	if n := len(steps) - len(before); n > 0 {
		impact.Caveats = append(impact.Caveats, plural.Count(n, "other layout")+" not ranked, for want of a cost")
	}
}

// best settles a tie for the first of the preferred, so that rounding moves nothing.
func best(ranked []Estimate, preferred ...mlp.Layout) mlp.Layout {
	for _, l := range preferred {
		if slices.ContainsFunc(ranked, func(e Estimate) bool { return e.Layout == l && e.Seconds <= ranked[0].Seconds*(1+1e-9) }) {
			return l
		}
	}
	return ranked[0].Layout
}
