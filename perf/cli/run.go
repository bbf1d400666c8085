package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
)

func (a *app) run() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [PACKAGES]",
		Short: "Measure and print benchmark text",
		Example: "  kernelgate run > old.txt\n  kernelgate run --device all > results/$(hostname).txt\n" +
			"  kernelgate run --rounds 1 --case GEMM/impl=native/dtype=float32/m=300/n=200/k=100/batch=1",
	}
	readSettings := settingFlags(cmd, measureFlags...)
	rounds := cmd.Flags().Int("rounds", 10, "`number` of samples of each case, each from a fresh process")
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		settings, err := readSettings()
		if err := errors.Join(err, checkRounds(*rounds)); err != nil {
			return err
		}
		ctx, out, measured := cmd.Context(), result.NewWriter(a.stdout), false
		err = a.withPrograms(ctx, settings, packages, func(o job.Options) error {
			return eachDevice(ctx, o, func(j *job.Job) error {
				write := func(set *result.Set) error {
					j.Log.Clear()
					return out.News(set, j.Runner().Config())
				}
				set, err := j.Run(ctx, *rounds, write)
				if err != nil && ctx.Err() == nil && out.Err() == nil && settings.Target.Device == runner.AllDevices {
					blame(set, err.Error())
					err = errors.Join(err, write(set))
				}
				a.noteMeasured(set)
				measured = measured || slices.ContainsFunc(set.Cases, (*result.Case).Measured)
				return err
			})
		})
		if err == nil && a.code == 0 && !measured {
			a.log.Printf("nothing was measured: every case was skipped")
			a.code = exitNoVerdict
		}
		return err
	}
	return cmd
}

// blame fails every case of a run that broke off, unless one has failed already.
// Benchmark text has no other way to say that a GPU gave out.
func blame(set *result.Set, reason string) {
	if slices.ContainsFunc(set.Cases, func(c *result.Case) bool { return c.Failure != "" }) {
		return
	}
	for _, c := range set.Cases {
		if c.Skip == "" {
			c.Failure = result.OneLine(reason)
		}
	}
}
