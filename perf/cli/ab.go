package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/report"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/tools/ab"
	"github.com/kernelgate/kernelgate/perf/internal/tools/output"
)

func (a *app) ab() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ab" + subjectUsage,
		Short: "Measure two revisions, binaries or environments in turns",
		Long: "Measure two revisions, binaries or environments in turns on one device, and judge the new against the old.\n" +
			"It needs no baseline.",
		Example: "  kernelgate ab --base origin/main ./...\n  kernelgate ab --old old.test --new new.test\n" +
			"  kernelgate ab --bench Collective --new-env NCCL_PROTO=LL128",
	}
	settingFlags := addSettingFlags(cmd, without(checkFlags, "pause", "any-hardware"))
	reports := a.addReportFlags(cmd)
	var c ab.Comparison
	flags := cmd.Flags()
	flags.StringVar(&c.Base, "base", "", "git `revision` to build as the old side, whose policy judges the run; the working tree is the new side")
	for i, name := range runner.SideNames {
		flags.StringVar(&c.Sides[i].Binary, name, "", "`file` of the "+name+" side's kernelgate, test binary, or program for COMMAND")
		flags.StringArrayVar(&c.Sides[i].Env, name+"-env", nil, "`NAME=value` to set for the "+name+" side; may be repeated")
		cmd.MarkFlagsMutuallyExclusive("base", name)
	}
	flags.StringVar(&c.Build, "build", "", "shell `command` that builds COMMAND's program; with --base, it runs once on each side")
	saveOld := flags.String("save-old", "", "`file` in which to keep the old side's samples, as benchmark text")
	saveNew := flags.String("save", "", "`file` in which to keep the new side's samples")
	readSubject := addSubjectFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		subject, err := readSubject(args)
		if err != nil {
			return err
		}
		c.Subject = subject
		settings, settingsErr := settingFlags.read()
		if err := errors.Join(settingsErr, reports.check(), a.outputs.Add(*saveNew), a.outputs.Add(*saveOld)); err != nil {
			return err
		}
		if err := checkNotEmpty(cmd, "base", "old", "new"); err != nil {
			return err
		}
		if err := c.Check(); err != nil {
			return err
		}
		if err := checkNoLauncher(cmd); err != nil {
			return err
		}
		o := a.jobOptions(settings)
		if err := o.LoadRules(cmd.Context(), c.Base); err != nil {
			return err
		}

		verdict, samples, err := c.Run(cmd.Context(), o)
		if err == nil {
			suggestRepeats(verdict, cmd, subject)
			err = reports.write(report.Of(verdict), verdict.ExitCode())
		}
		saveOldErr := output.SaveSamples(*saveOld, samples[0], a.log)
		saveNewErr := output.SaveSamples(*saveNew, samples[1], a.log)
		return o.NameBaseIn(errors.Join(err, saveOldErr, saveNewErr))
	}
	return cmd
}
