package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/tools/calibrate"
)

func (a *app) calibrate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "calibrate" + subjectUsage,
		Short: "Find this machine's false alarms, and the smallest slowdown that it catches",
		Long: "Run a gate on unchanged code, then with more and more work added to each case, and suggest margins.\n" +
			"The quick suite takes about ten minutes. No baseline is read or written.",
		Example: "  kernelgate calibrate\n  kernelgate calibrate --gate check --runs 20 --bench GEMM",
	}
	settingFlags := addSettingFlags(cmd, with(measureFlags, "margin", "bound", "budget"))
	flags := cmd.Flags()
	command := flags.String("gate", "ab", "`command` to calibrate: ab or check")
	format := flags.String("format", "text", "`name` of the report's format: text or json")
	runs := flags.Int("runs", 5, "`number` of runs of unchanged code")
	slowdowns := flags.StringSlice("slowdowns", []string{"3%", "5%", "7%", "10%", "15%", "25%", "50%", "100%"},
		"`amounts` of work to add; a case skips those within its margin")
	readSubject := addSubjectFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		subject, err := readSubject(args)
		if err != nil {
			return err
		}
		settings, settingsErr := settingFlags.read()
		trials, trialsErr := calibrate.ParsePlan(*runs, *slowdowns)
		policyErr := settings.LoadPolicy()
		if err := errors.Join(settingsErr, trialsErr, checkNoLauncher(cmd), policyErr); err != nil {
			return err
		}
		if *format != "text" && *format != "json" {
			return fmt.Errorf("--format is %q: expected text or json", *format)
		}
		if *command != "ab" && *command != "check" {
			return fmt.Errorf("--gate is %q: expected ab or check", *command)
		}
		o := a.jobOptions(settings)
		if err := o.ChoosePrograms(cmd.Context(), subject); err != nil {
			return err
		}

		r, err := calibrate.OnDevice(cmd.Context(), o, *command, trials)
		if errors.Is(err, calibrate.ErrFailed) {
			a.code = exitFailed
		}
		if r == nil {
			return err
		}
		write := calibrate.Text
		if *format == "json" {
			write = calibrate.JSON
		}
		writeErr := write(a.stdout, r)
		return errors.Join(err, writeErr)
	}
	return cmd
}
