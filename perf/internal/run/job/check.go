package job

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// Refusal returns the report of a check that cannot give a verdict whatever it
// measures, or nil.
func (j *Job) Refusal() *gate.Report {
	r := j.newRefusal()
	if !j.HasBaseline() {
		reason := fmt.Sprintf("no baseline for these cases in %s; record one with kernelgate record, or check --init", j.Folder())
		if j.Origin != "" {
			reason = fmt.Sprintf("no baseline for these cases in %s/%s; record one with kernelgate record, and commit it there", j.Origin, j.runner.Class)
		}
		if others := slices.DeleteFunc(baseline.Classes(j.Baselines), func(c string) bool { return c == j.runner.Class }); len(others) > 0 {
			reason += "; --class chooses among " + strings.Join(others, ", ")
		}
		r.MarkIncomplete(reason)
		return r
	}
	var differences []string
	for _, c := range j.Expected.Cases {
		differences = append(differences, gate.Hardware(c, j.here())...)
	}
	if len(differences) == 0 || j.Policy.AnyHardware {
		return nil
	}
	for _, c := range j.Expected.Cases {
		r.Cases = append(r.Cases, gate.Case{ID: c.ID, Verdict: gate.Missing, Reason: "recorded on other hardware", Earlier: c})
	}
	r.MarkIncomplete(gate.OtherHardware(differences))
	return r
}

func (j *Job) newRefusal() *gate.Report {
	r := &gate.Report{Subset: j.subset()}
	r.Configs[1] = []result.Config{j.runner.Config()}
	return r
}

// here stands for any case that the job will measure.
func (j *Job) here() *result.Case {
	return &result.Case{Samples: []result.Sample{{Config: j.runner.Config()}}}
}

// Check measures the cases, at least rounds times each, and judges them. Where the
// stored samples leave doubt, it takes turns with the builds that recorded them. A run
// that breaks off is judged as far as it got; only one that is cancelled, or
// that measured nothing, is an error.
func (j *Job) Check(ctx context.Context, rounds int) (*gate.Report, *result.Set, error) {
	old := &oldBuilds{job: j, ctx: ctx, workshop: workshop{job: j}}
	defer old.workshop.close()
	report, set, err := j.check(ctx, rounds, old)
	if err == nil && old.pairer != nil {
		old.pairer.remark(report)
	}
	return report, set, err
}

// CheckStored is Check by the stored samples alone.
func (j *Job) CheckStored(ctx context.Context, rounds int) (*gate.Report, *result.Set, error) {
	return j.check(ctx, rounds, nil)
}

// CheckAsAnotherBuild is Check as it would go if the program had changed. It takes
// its turns with itself.
func (j *Job) CheckAsAnotherBuild(ctx context.Context) (*gate.Report, error) {
	report, _, err := j.check(ctx, 0, &oldBuilds{job: j, ctx: ctx, itself: true})
	return report, err
}

func (j *Job) check(ctx context.Context, rounds int, old gate.OldBuilds) (*gate.Report, *result.Set, error) {
	j.runner.Recall(j.Expected)
	m := j.newMeasurer(ctx, nil)
	report, err := gate.Sequence(j.Expected, m.set, j.Policy, rounds, m, old)
	m.finish(err)
	if err != nil && (ctx.Err() != nil || !hasOutcome(m.set)) {
		return nil, m.set, err
	}
	report.Subset = j.subset()
	report.Configs[1] = []result.Config{j.runner.Config()}
	report.JustRecorded = j.hasRecorded
	report.Notes = slices.Concat(report.Notes, j.notes, j.reviewPolicy())
	for _, c := range report.Cases {
		if c.Verdict == gate.New && j.known[c.ID].Quick {
			report.Unrecorded++
		}
	}
	return report, m.set, nil
}

func hasOutcome(s *result.Set) bool {
	return slices.ContainsFunc(s.Cases, func(c *result.Case) bool { return len(c.Samples) > 0 || c.Failure != "" })
}

// reviewPolicy notes the rules that do nothing.
func (j *Job) reviewPolicy() []string {
	return j.Policy.Review(j.names(), j.runner.Class, baseline.Classes(j.Baselines))
}

// names lists all cases of the programs and of the baseline, whatever is selected.
func (j *Job) names() []string {
	names := j.baseline.Names()
	for id := range j.known {
		names = append(names, id.Name)
	}
	return names
}
