package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/report"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/run/launcher"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
)

func (a *app) ab() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ab [PACKAGES]",
		Short: "Measure two revisions, binaries or environments in turns",
		Long: "Measure two revisions, binaries or environments in turns on one device, and judge the new against the old.\n" +
			"It needs no baseline.",
		Example: "  kernelgate ab --base origin/main ./...\n  kernelgate ab --old old.test --new new.test\n" +
			"  kernelgate ab --bench Collective --new-env NCCL_PROTO=LL128",
	}
	names := slices.DeleteFunc(slices.Concat(measureFlags, policyFlags, []string{"budget"}), func(name string) bool { return name == "pause" || name == "any-hardware" })
	readSettings, readFormat := settingFlags(cmd, names...), reportFlags(a, cmd, report.Of)
	var c contest
	flags := cmd.Flags()
	flags.StringVar(&c.base, "base", "", "git `revision` to build as the old side, whose policy judges the run; the working tree is the new side")
	for i, name := range runner.SideNames {
		flags.StringVar(&c.sides[i].binary, name, "", "`file` of the "+name+" side's command or test binary; default this program")
		flags.StringArrayVar(&c.sides[i].env, name+"-env", nil, "`NAME=value` to set for the "+name+" side; may be repeated")
		cmd.MarkFlagsMutuallyExclusive("base", name)
	}
	saveOld := flags.String("save-old", "", "`file` in which to keep the old side's samples, as benchmark text")
	flags.StringVar(&a.save, "save", "", "`file` in which to keep the new side's samples")
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		settings, err := readSettings()
		format, formatErr := readFormat()
		c.packages = packages
		if err := errors.Join(err, formatErr, a.outputs.Add(a.save), a.outputs.Add(*saveOld)); err != nil {
			return err
		}
		if err := cmp.Or(checkGiven(cmd, "base", "old", "new"), c.check(), withoutLauncher(cmd)); err != nil {
			return err
		}
		ctx := cmd.Context()
		return withRules(ctx, settings, c.base, func(settings job.Settings, annotate func(*gate.Report)) error {
			return withScratch(func(scratch string) error {
				options, names, err := a.prepareSides(ctx, &c, settings, scratch)
				if err != nil {
					return err
				}
				return withPair(ctx, options, func(old, j *job.Job) error {
					if refusal := j.FallbackRefusal(ctx); refusal != nil {
						return a.conclude(format, refusal)
					}
					verdict, sets, err := j.Against(ctx, old)
					if err == nil {
						verdict.Sides, verdict.Notes = names, slices.Concat(verdict.Notes, c.notes, c.doubts(old, j))
						verdict.Advise("run it again while the machine is quieter, or with a larger --budget; or widen --bound")
						c.attribute(verdict)
						annotate(verdict)
						verdict.Suggest(narrowed(cmd, packages))
						err = a.conclude(format, verdict)
					}
					return errors.Join(err, a.saveSet(*saveOld, sets[0]), a.saveSet(a.save, sets[1]))
				})
			})
		})
	}
	return cmd
}

func withoutLauncher(cmd *cobra.Command) error {
	if launcher.Present() {
		return fmt.Errorf("%s cannot run under a launcher, whose ranks hold one program each; without one it uses every GPU of the node", cmd.Name())
	}
	return nil
}
