package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/job"
	"github.com/kernelgate/kernelgate/perf/internal/result"
)

func (a *app) run() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run [PACKAGES]",
		Short:   "Measure and print benchmark text",
		Example: "  kernelgate run > old.txt\n  kernelgate run --rounds 1 --case GEMM/impl=native/dtype=float32/m=300/n=200/k=100/batch=1",
	}
	readSettings := settingFlags(cmd, measureFlags...)
	rounds := cmd.Flags().Int("rounds", 10, "`number` of samples of each case, each from a fresh process")
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		settings, err := readSettings()
		if err := errors.Join(err, checkRounds(*rounds)); err != nil {
			return err
		}
		return a.withJob(cmd.Context(), settings, packages, false, func(j *job.Job) error {
			out := result.NewWriter(a.stdout)
			set, err := j.Run(cmd.Context(), *rounds, func(set *result.Set) error {
				j.Log.Clear()
				return out.News(set, j.Runner().Config())
			})
			if a.noteFailures(set); err == nil && a.code == 0 && !slices.ContainsFunc(set.Cases, (*result.Case).Measured) {
				a.log.Printf("nothing was measured: every case was skipped")
				a.code = exitNoVerdict
			}
			return err
		})
	}
	return cmd
}
