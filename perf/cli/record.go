package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
)

func (a *app) record() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "record [PACKAGES]",
		Short:   "Measure and write the baseline",
		Long:    "Measure and write the baseline. The rows of other cases stay as they are.",
		Example: "  kernelgate record --suite full\n  kernelgate record --add\n  kernelgate record --from results.txt",
	}
	readSettings := settingFlags(cmd, append(slices.Clone(measureFlags), "any-hardware")...)
	var r job.Recording
	cmd.Flags().IntVar(&r.Rounds, "rounds", job.RecordRounds, "`number` of samples of each case")
	cmd.Flags().BoolVar(&r.Add, "add", false, "add the samples to those that the baseline has")
	cmd.Flags().BoolVar(&r.Prune, "prune", false, "drop the rows that no suite lists any more, and give up lost ones; with --from, drop those that the file lacks")
	cmd.Flags().BoolVar(&r.Force, "force", false, "record a GPU that is busy or thermally throttled")
	from := cmd.Flags().String("from", "", "`file` of results to record, in any format that convert reads and whatever the suite, instead of measuring; - is standard input")
	forCheck := cmd.Flags().Bool("for-check", false, "with --from, leave out a log's rows in place and of size 0, which check does not measure")
	readOptions := importFlags(cmd, "collective", "world")
	cmd.MarkFlagsMutuallyExclusive("from", "rounds")
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		settings, err := readSettings()
		options, optionsErr := readOptions()
		if err := errors.Join(err, optionsErr, checkRounds(r.Rounds)); err != nil {
			return err
		}
		if cmd.Flags().Changed("from") {
			if len(packages) > 0 {
				return errors.New("--from takes one file and no packages")
			}
			return a.recordFile(cmd.Context(), *from, options, settings, r, *forCheck)
		}
		if options.Collectives != nil || options.World.Ranks > 0 {
			return errors.New("--collective and --world describe a file, and need --from")
		}
		if *forCheck {
			return errors.New("--for-check chooses among a file's rows, and needs --from")
		}
		return a.withJob(cmd.Context(), settings, packages, func(j *job.Job) error {
			set, err := j.Record(cmd.Context(), r)
			a.noteMeasured(set)
			return err
		})
	}
	return cmd
}

func (a *app) recordFile(ctx context.Context, path string, o formats.Options, settings job.Settings, r job.Recording, forCheck bool) error {
	whole, err := a.read(path, o)
	if err != nil {
		return err
	}
	if whole.Aborted != "" {
		a.noteFailures(whole)
		return fmt.Errorf("%s: the run did not finish: %s", path, whole.Aborted)
	}
	if backends, wanted := whole.Settings(result.Backend), settings.Target.Backend; wanted != protocol.Auto && len(backends) > 0 && !slices.Contains(backends, wanted) {
		return fmt.Errorf("%s has results of the %s backend, not of %s", path, backends[0], wanted)
	}
	if kind := formats.Kind(cmp.Or(whole.Settings(result.ImportedFrom)...)); kind == formats.Telemetry || kind == formats.SMI {
		return fmt.Errorf("%s is telemetry, which is never gated and has no baseline; kernelgate fleet judges it", path)
	}
	selected := selection(settings)
	set := whole.Unsuffixed().Filter(selected)
	for _, name := range settings.Cases {
		if !slices.ContainsFunc(set.Cases, func(c *result.Case) bool { return c.Name == name }) {
			return fmt.Errorf("%s has no case %s", path, name)
		}
	}
	if len(set.Cases) == 0 {
		return fmt.Errorf("--bench %q matches no case in %s", settings.Bench, path)
	}
	if forCheck {
		if set = set.Filter(func(c *result.Case) bool { return !formats.HasNoBuiltinCase(c) }); len(set.Cases) == 0 {
			return fmt.Errorf("--for-check leaves no case of %s: all are in place or of size 0", path)
		}
	}
	if err := job.Undisturbed(set); err != nil && !r.Force {
		return fmt.Errorf("%s: %w; --force takes it anyway", path, err)
	}
	classes := set.Settings(result.Class)
	if settings.Class == "" && len(classes) > 1 {
		return fmt.Errorf("%s has results of the classes %q; record each from a file of its own", path, classes)
	}
	class := cmp.Or(settings.Class, cmp.Or(classes...), runner.LocalClass)
	if err := baseline.CheckClass(class); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	set.Reclass(class)
	change := baseline.Change{Record: set, Add: r.Add, Stamp: job.ImportStamp(ctx, settings.Baselines)}
	if r.Prune {
		change.Drop = func(id result.ID) bool { return selected(&result.Case{ID: id}) && set.Find(id) == nil }
		change.Forget = func(result.LostRow) bool { return settings.Bench.String() == "" && len(settings.Cases) == 0 }
	}
	if err := job.Store(ctx, filepath.Join(settings.Baselines, class), change, settings.Policy, a.log); err != nil {
		return err
	}
	a.warn(formats.Caveats(set))
	if slices.ContainsFunc(set.Cases, formats.HasNoBuiltinCase) {
		a.log.Printf("warning: check would call the rows in place and of size 0 missing; to leave them out, record with --for-check --prune")
	}
	a.noteFailures(set)
	return nil
}
