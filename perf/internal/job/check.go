package job

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/gate"
	"github.com/kernelgate/kernelgate/perf/internal/progress"
	"github.com/kernelgate/kernelgate/perf/internal/result"
	"github.com/kernelgate/kernelgate/perf/internal/runner"
)

// Refusal returns the report of a check that cannot give a verdict whatever it
// measures, or nil.
func (j *Job) Refusal() *gate.Report {
	r := &gate.Report{Subset: j.subset()}
	if !j.HasBaseline() {
		reason := fmt.Sprintf("no baseline for these cases in %s; record one with kernelgate record, or check --init", j.Folder())
		if others := slices.DeleteFunc(baseline.Classes(j.Baselines), func(c string) bool { return c == j.runner.Class }); len(others) > 0 {
			reason += "; --class chooses among " + strings.Join(others, ", ")
		}
		r.Obstruct(reason)
		return r
	}
	here := &result.Case{Samples: []result.Sample{{Config: j.runner.Config()}}}
	var differences []string
	for _, c := range j.Expected.Cases {
		differences = append(differences, gate.Hardware(c, here)...)
	}
	if len(differences) == 0 || j.Policy.AnyHardware {
		return nil
	}
	for _, c := range j.Expected.Cases {
		r.Cases = append(r.Cases, gate.Case{ID: c.ID, Verdict: gate.Missing, Reason: "recorded on other hardware"})
	}
	r.Obstruct(gate.OtherHardware(differences))
	return r
}

// Check measures the cases, at least rounds times each, and judges them. A run
// that breaks off is judged as far as it got; only one that is cancelled, or
// that measured nothing, is an error.
func (j *Job) Check(ctx context.Context, rounds int) (*gate.Report, *result.Set, error) {
	m := &measurer{Job: j, ctx: ctx, set: &result.Set{}}
	report, err := gate.Sequence(j.Expected, m.set, j.Policy, rounds, m)
	if err != nil && (ctx.Err() != nil || !slices.ContainsFunc(m.set.Cases, func(c *result.Case) bool { return len(c.Samples) > 0 || c.Failure != "" })) {
		return nil, m.set, err
	}
	report.Subset = j.subset()
	return report, m.set, nil
}

// A measurer takes the rounds that a gate.Sequence asks for.
type measurer struct {
	*Job
	ctx context.Context
	set *result.Set
}

func (m *measurer) Measure(ids []result.ID, rounds, attempt int) error {
	cases, verb := m.Cases, "measuring"
	if ids != nil {
		cases = slices.DeleteFunc(slices.Clone(cases), func(c runner.Case) bool { return !slices.Contains(ids, c.ID()) })
		verb = "undecided, so measuring"
	}
	if attempt > 0 {
		verb = "suspected, so measuring again"
		if err := runner.Sleep(m.ctx, m.Pause); err != nil {
			return err
		}
	}
	m.Log.Begin(rounds*len(cases), "%s %s in %s on %s", verb,
		progress.Count(len(cases), "case"), progress.Count(rounds, "round"), m.runner.Config()[result.Device])
	defer m.Log.End()
	for range rounds {
		if err := m.runner.Round(m.ctx, m.set, cases, attempt); err != nil {
			return err
		}
	}
	return nil
}
