package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/report"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

func (a *app) check() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check [PACKAGES]",
		Short:   "Measure, compare with the baseline, and settle doubts by taking turns",
		Example: "  kernelgate check --init\n  kernelgate check --suite full --bench GEMM --format json\n  kernelgate check --base origin/main --report report.html",
	}
	readSettings, readFormat := settingFlags(cmd, slices.Concat(measureFlags, policyFlags, []string{"budget"})...), reportFlags(a, cmd, report.Of)
	initial := cmd.Flags().Bool("init", false, "first record the baseline, if there is none")
	cmd.Flags().StringVar(&a.save, "save", "", "`file` in which to keep the samples, as benchmark text")
	base := cmd.Flags().String("base", "", "git `revision` whose baselines and policy judge the run, such as the target branch")
	impact := a.impactFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("init", "base")
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		settings, err := readSettings()
		format, formatErr := readFormat()
		if err := errors.Join(err, formatErr, a.outputs.Add(a.save), checkGiven(cmd, "base"), impact.check()); err != nil {
			return err
		}
		ctx := cmd.Context()
		if *initial {
			settings.NamedBaselines = false // it makes the folder
		}
		return withRules(ctx, settings, *base, func(settings job.Settings, annotate func(*gate.Report)) error {
			conclude := func(j *job.Job, verdict *gate.Report) error {
				verdict.Impact = impact.predict(verdict, j.Baseline().Cases, settings.Policy.Rules, formats.Options{})
				annotate(verdict)
				verdict.Suggest(narrowed(cmd, packages))
				return a.conclude(format, verdict)
			}
			return a.withJob(ctx, settings, packages, func(j *job.Job) error {
				if refusal := j.FallbackRefusal(ctx); refusal != nil {
					return conclude(j, refusal)
				}
				if *initial {
					if err := a.initialise(ctx, j); err != nil {
						return err
					}
				}
				if refusal := j.Refusal(); refusal != nil {
					return conclude(j, refusal)
				}
				rounds := 0
				if a.save != "" { // enough for compare to judge the file
					rounds = gate.FirstLook
				}
				verdict, set, err := j.Check(ctx, rounds)
				if err == nil {
					verdict.Advise("run it again while the machine is quieter, or with a larger --budget; or widen --bound; or record again")
					err = conclude(j, verdict)
				}
				return errors.Join(err, a.saveSet(a.save, set))
			})
		})
	}
	return cmd
}

// initialise records a baseline unless there is one. Another run may have
// recorded it while this one waited for the device.
func (a *app) initialise(ctx context.Context, j *job.Job) error {
	if j.HasBaseline() {
		return nil
	}
	if err := j.Reload(ctx); err != nil || j.HasBaseline() {
		return err
	}
	a.log.Printf("no baseline in %s: recording a first one, then checking an independent run against it", j.Folder())
	set, err := j.Record(ctx, job.Recording{Rounds: job.RecordRounds})
	if a.noteFailures(set); err != nil {
		return err
	}
	if a.code != 0 {
		return errors.New("a case failed while the baseline was recorded")
	}
	return j.Reload(ctx)
}

func (a *app) conclude(format report.Format, verdict *gate.Report) error {
	a.code = verdict.ExitCode()
	return format(a.stdout, verdict)
}

func (a *app) noteFailures(set *result.Set) {
	if set != nil && slices.ContainsFunc(set.Cases, func(c *result.Case) bool { return c.Failure != "" }) {
		a.code = exitFailed
	}
}

// noteMeasured is noteFailures for a run of this command. A case that was measured and
// later skipped, as when another process takes the memory, leaves it incomplete.
func (a *app) noteMeasured(set *result.Set) {
	if a.noteFailures(set); set == nil {
		return
	}
	for _, c := range set.Cases {
		if c.Skip != "" && len(c.Samples) > 0 {
			a.log.Printf("%s was skipped after %s; measure it again when the device is free", c.Name, plural.Count(len(c.Samples), "sample"))
			a.code = cmp.Or(a.code, exitNoVerdict)
		}
	}
}
