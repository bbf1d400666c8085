package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/run/job"
)

func (a *app) run() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run" + subjectUsage,
		Short: "Measure and print benchmark text",
		Example: "  kernelgate run > old.txt\n  kernelgate run --device all > results/$(hostname).txt\n" +
			"  kernelgate run --rounds 1 --case GEMM/impl=native/dtype=float32/m=300/n=200/k=100/batch=1",
	}
	settingFlags := addSettingFlags(cmd, measureFlags)
	rounds := cmd.Flags().Int("rounds", 10, "`number` of samples of each case, each from a fresh process")
	readSubject := addSubjectFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		subject, err := readSubject(args)
		if err != nil {
			return err
		}
		settings, settingsErr := settingFlags.read()
		if err := errors.Join(settingsErr, checkRounds(*rounds)); err != nil {
			return err
		}
		o := a.jobOptions(settings)
		if err := o.ChoosePrograms(cmd.Context(), subject); err != nil {
			return err
		}
		outcome, err := job.RunAndPrint(cmd.Context(), o, *rounds, a.stdout)
		a.code = exitCodeOf(outcome)
		return err
	}
	return cmd
}
