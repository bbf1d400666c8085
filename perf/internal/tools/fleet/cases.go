package fleet

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// A classJudge judges one class, a case at a time.
type classJudge struct {
	*class
	expected *result.Set
	policy   gate.Policy
	margin   float64
	perHost  map[string]int // GPUs
	findings [][]Finding    // by GPU
	thin     bool           // a GPU has too few samples to tell their noise
}

// amongSiblings judges a case on every GPU, and adds it to the typical GPU's results.
func (j *classJudge) amongSiblings(number int, typical *result.Set) (gate.Case, []Cell) {
	one := gate.Case{ID: j.ids[number], Class: j.name, Verdict: gate.Skipped}
	cells := slices.Repeat([]Cell{{Change: float32(math.NaN())}}, len(j.gpus))
	usual, standings := j.standings(number)
	detectable := rank(standings, j.baseline(one.ID, usual), j.margin, len(j.gpus)*len(j.ids))
	if len(standings) > 0 {
		one.Verdict, one.Latest = gate.New, j.typical(number, usual, standings)
		typical.Case(one.ID).Samples, typical.Better[usual.unit] = one.Latest.Samples, usual.better
		one.After, _ = typical.Metric(one.Latest) // each sample had one
	}
	var slow []string
	if len(standings) > 1 {
		j.compareWorst(&one, standings, detectable)
		for _, s := range standings {
			j.thin = j.thin || len(j.gpus[s.gpu].cases[number].samples) < 3 && !j.gpus[s.gpu].imported()
			if cells[s.gpu].Change = float32(s.change); s.slow {
				g := j.gpus[s.gpu]
				cells[s.gpu].Verdict, slow = Slow, append(slow, g.String())
				reason := gate.Circumstances(one.Latest, expand(one.ID, usual, g.cases[number].samples, g.config))
				j.findings[s.gpu] = append(j.findings[s.gpu], Finding{one.Name, s.change, reason})
			}
		}
	}
	failed, missing := j.absentees(number, standings, cells)
	switch {
	case failed != nil:
		one.Verdict, one.Reason = gate.Failed, "it failed on "+gate.Some(failed, 3)
	case slow != nil:
		one.Verdict, one.Reason = gate.Slower, "slower than their siblings: "+gate.Some(slow, 3)
	case missing != nil:
		one.Verdict, one.Reason = gate.Missing, fmt.Sprintf("%s without it: %s", plural.Count(len(missing), "GPU"), gate.Some(missing, 3))
	}
	if failed != nil || slow != nil || missing != nil {
		one.Undecided = false
	}
	if one.Verdict == gate.Slower {
		one.Culprit = j.culprit()
	}
	return one, cells
}

// compareWorst gives a case the figures of its slowest GPU, and holds every GPU to the bound.
func (j *classJudge) compareWorst(one *gate.Case, standings []standing, detectable float64) {
	worst := slices.MaxFunc(standings, func(a, b standing) int { return cmp.Compare(a.change, b.change) })
	for _, s := range standings { // one that is further out may be too noisy to be called slow
		if s.slow && (!worst.slow || s.change > worst.change) {
			worst = s
		}
	}
	vaguest := slices.MaxFunc(standings, func(a, b standing) int { return cmp.Compare(a.upper, b.upper) })
	one.Basis = gate.Samples
	one.Comparison = &gate.Comparison{
		Change: worst.change, Low: worst.lower, High: vaguest.upper, P: math.NaN(),
		Margin: j.margin, Bound: j.policy.BoundOf(*one, j.margin), Detectable: detectable,
	}
	if j.gpus[vaguest.gpu].imported() {
		one.Basis = gate.Values
		one.High = math.Inf(1)
	}
	one.Verdict = gate.Same
	if vaguest.upper > j.margin {
		one.Verdict = gate.Noisy
		one.Reason = "a GPU may be beyond the margin, and is within the spread of the others or of its own samples"
	}
	if vaguest.upper > one.Bound {
		one.Reason = "on " + j.gpus[vaguest.gpu].String()
		one.LeaveUndecided(vaguest.upper)
	}
}

// culprit is what makes a GPU slower than its siblings.
func (j *classJudge) culprit() gate.Culprit {
	binary := j.gpus[0].config[result.Binary]
	if binary == "" || slices.ContainsFunc(j.gpus, func(g *gpu) bool { return g.config[result.Binary] != binary }) {
		return gate.Unknown
	}
	return gate.Machine
}

// baseline is a case's cost there, as a standing has it, or infinite.
func (j *classJudge) baseline(id result.ID, k kind) float64 {
	if row := j.expected.Find(id); row != nil {
		if metric, err := j.expected.MetricIn(row, k.unit); err == nil {
			return math.Log(stats.Median(metric.Costs()))
		}
	}
	return math.Inf(1)
}

// standings covers the GPUs that did the work that most did.
func (j *classJudge) standings(number int) (usual kind, all []standing) {
	counts, most := map[int32]int{}, int32(-1)
	for _, g := range j.gpus {
		if m, ok := g.measured(number); ok {
			if counts[m.kind]++; counts[m.kind] > counts[most] {
				most, usual = m.kind, j.kinds[m.kind]
			}
		}
	}
	for i, g := range j.gpus {
		if m, ok := g.measured(number); ok && m.kind == most {
			all = append(all, stand(i, m.samples, usual.better))
		} else if ok {
			g.excuses[number] = "it did other work than its siblings"
		}
	}
	return usual, all
}

// typical takes evenly spaced quantiles of the healthy GPUs' samples. Thousands of
// cards say no more about a baseline's own few samples than some dozens do.
func (j *classJudge) typical(number int, k kind, standings []standing) *result.Case {
	const most = 40
	var pooled []sample
	sound := slices.DeleteFunc(slices.Clone(standings), func(s standing) bool { return s.slow })
	for i := 0; i < len(sound); i += 1 + len(sound)/256 {
		pooled = append(pooled, j.gpus[sound[i].gpu].cases[number].samples...)
	}
	slices.SortFunc(pooled, func(a, b sample) int { return cmp.Compare(a.value, b.value) })
	chosen := make([]sample, min(len(pooled), most))
	for i := range chosen {
		chosen[i] = pooled[(2*i+1)*len(pooled)/(2*len(chosen))]
	}
	return expand(j.ids[number], k, chosen, j.gpus[standings[0].gpu].config)
}

// absentees marks the GPUs on which a case failed, and those that should have it
// and do not. A skip is an excuse only where the baseline lacks the case, and so
// do most of them. A case of several ranks is run once for each node.
func (j *classJudge) absentees(number int, standings []standing, cells []Cell) (failed, missing []string) {
	id := j.ids[number]
	has, covered := make([]bool, len(j.gpus)), map[string]bool{}
	for _, s := range standings {
		has[s.gpu], covered[j.gpus[s.gpu].Host] = true, true
	}
	world := comm.WorldOf(id.Name)
	expected := j.expected.Find(id) != nil || 2*len(standings) >= len(j.gpus)
	if world.Ranks > 0 {
		expected = expected || 2*len(covered) >= len(j.perHost)
	}
	for i, g := range j.gpus {
		switch {
		case g.failures[number] != "":
			cells[i].Verdict, failed = Failed, append(failed, g.String())
			j.findings[i] = append(j.findings[i], Finding{id.Name, math.Inf(1), g.failures[number]})
		case has[i] || world.Launched && !g.imported() || world.Ranks > 0 && covered[g.Host]:
		case expected || world.Ranks == 0 && len(standings) > 0 && g.excuses[number] == "":
			name := g.String()
			if excuse := g.excuses[number]; excuse != "" {
				name += " (" + excuse + ")"
			}
			cells[i].Verdict, missing = Missing, append(missing, name)
		}
	}
	return failed, missing
}
