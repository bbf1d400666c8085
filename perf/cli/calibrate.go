package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/judge/policy"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/tools/calibrate"
)

func (a *app) calibrate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "calibrate [PACKAGES]",
		Short: "Find this machine's false alarms, and the smallest slowdown that it catches",
		Long: "Run a gate on unchanged code, then with more and more work added to each case, and suggest margins.\n" +
			"The quick suite takes about ten minutes. No baseline is read or written.",
		Example: "  kernelgate calibrate\n  kernelgate calibrate --gate check --runs 20 --bench GEMM",
	}
	readSettings := settingFlags(cmd, append(slices.Clone(measureFlags), "margin", "bound", "budget")...)
	flags := cmd.Flags()
	which := flags.String("gate", "ab", "`command` to calibrate: ab or check")
	format := flags.String("format", "text", "`name` of the report's format: text or json")
	runs := flags.Int("runs", 5, "`number` of runs of unchanged code")
	slowdowns := flags.StringSlice("slowdowns", []string{"3%", "5%", "7%", "10%", "15%", "25%", "50%", "100%"}, "`amounts` of work to add; a case skips those within its margin")
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		settings, err := readSettings()
		plan, planErr := planOf(*runs, *slowdowns)
		write := map[string]func(io.Writer, *calibrate.Report) error{"text": calibrate.Text, "json": calibrate.JSON}[*format]
		switch err := errors.Join(err, planErr, withoutLauncher(cmd), settings.LoadPolicy()); {
		case err != nil:
			return err
		case write == nil:
			return fmt.Errorf("--format is %q: expected text or json", *format)
		case *which != "ab" && *which != "check":
			return fmt.Errorf("--gate is %q: expected ab or check", *which)
		}
		settings.Policy.Rules.Waivers = nil
		ctx := cmd.Context()
		return a.withPrograms(ctx, settings, packages, func(o job.Options) error {
			return withPair(ctx, [2]job.Options{o, o}, func(old, j *job.Job) error {
				once := pairedTrial(ctx, old, j)
				if *which == "check" {
					once = checkedTrial(ctx, old, j)
				}
				r, err := calibrate.Run(plan, func(burdens map[result.ID]float64) (*gate.Report, error) {
					j.Runner().Burdens = burdens
					return once()
				}, a.log)
				if errors.Is(err, calibrate.ErrFailed) {
					a.code = exitFailed
				}
				if r.Runs == 0 {
					return err
				}
				r.Gate, r.Device, r.Class = *which, j.Runner().Config()[result.Device], j.Runner().Class
				return errors.Join(err, write(a.stdout, r))
			})
		})
	}
	return cmd
}

func planOf(runs int, slowdowns []string) (calibrate.Plan, error) {
	p := calibrate.Plan{Runs: runs}
	if runs < 1 {
		return p, fmt.Errorf("--runs is %d: expected 1 or more", runs)
	}
	const most = 100
	for _, text := range slowdowns {
		share, err := policy.ParseSlowdown(text)
		if err == nil && share > most {
			err = fmt.Errorf("expected at most %s", gate.Percent(most))
		}
		if p.Slowdowns = append(p.Slowdowns, share); err != nil {
			return p, fmt.Errorf("--slowdowns has %q: %w", text, err)
		}
	}
	slices.Sort(p.Slowdowns)
	return p, nil
}

func pairedTrial(ctx context.Context, old, j *job.Job) func() (*gate.Report, error) {
	return func() (*gate.Report, error) {
		verdict, _, err := j.Against(ctx, old)
		return verdict, err
	}
}

// checkedTrial records a baseline of its own, which it keeps in memory.
func checkedTrial(ctx context.Context, old, j *job.Job) func() (*gate.Report, error) {
	return func() (*gate.Report, error) {
		if !j.HasBaseline() {
			set, err := old.Reference(ctx, job.RecordRounds, false)
			if err == nil {
				err = j.Expect(ctx, set)
			}
			if err != nil {
				return nil, err
			}
		}
		return j.CheckAsAnotherBuild(ctx)
	}
}
