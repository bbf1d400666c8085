package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/run/launcher"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/tools/output"
	"github.com/kernelgate/kernelgate/perf/internal/tools/upgrade"
)

// stageFlags adds what the two measuring stages of an upgrade share.
func stageFlags(cmd *cobra.Command, more ...string) (readSettings func() (job.Settings, error), folder *upgrade.Folder) {
	dir := cmd.Flags().String("dir", "kernelgate-upgrade", "`folder` that keeps the results across the reboot")
	names := slices.DeleteFunc(slices.Clone(measureFlags), func(name string) bool { return name == "baselines" })
	return settingFlags(cmd, append(names, more...)...), (*upgrade.Folder)(dir)
}

func (a *app) upgradeBefore() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "before [PACKAGES]",
		Short:   "Measure under the old driver, and keep the results",
		Example: "  kernelgate upgrade before --device all",
	}
	readSettings, folder := stageFlags(cmd)
	rounds := cmd.Flags().Int("rounds", job.RecordRounds, "`number` of samples of each case")
	force := cmd.Flags().Bool("force", false, "set aside the results of an earlier upgrade, and start a new one")
	busy := cmd.Flags().Bool("allow-busy", false, "measure a GPU that is busy or thermally throttled")
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		settings, err := readSettings()
		if err := errors.Join(err, checkRounds(*rounds)); err != nil {
			return err
		}
		ctx, path := cmd.Context(), folder.File(upgrade.Before)
		vacant := func() error {
			if _, err := os.Stat(path); err == nil && !*force {
				return fmt.Errorf("%s holds earlier results, which may be the only ones from the old driver; --force sets them aside, and --dir chooses another folder", path)
			}
			return nil
		}
		if err := cmp.Or(vacant(), output.CheckRoom(path)); err != nil {
			return err
		}
		var text bytes.Buffer
		out, measured := result.NewWriter(&text), false
		err = a.withPrograms(ctx, settings, packages, func(o job.Options) error {
			o.Labels[upgrade.Stage] = upgrade.Before
			return eachDevice(ctx, o, func(j *job.Job) error {
				set, err := j.Reference(ctx, *rounds, *busy)
				if errors.Is(err, job.ErrUnfit) {
					err = fmt.Errorf("%w; --allow-busy takes it anyway", err)
				}
				if set == nil {
					return err
				}
				a.noteMeasured(set)
				if upgrade.LacksTelemetry(set) {
					a.log.Printf("warning: without telemetry the upgrade cannot get a go; put that right and measure again, before you install the driver")
				}
				measured = measured || slices.ContainsFunc(set.Cases, (*result.Case).Measured)
				return errors.Join(err, out.News(set, j.Runner().Config()))
			})
		})
		if err == nil && !measured {
			err = job.ErrNothingRecorded
		}
		// Another run may have written the file while this one waited for the GPU.
		err = cmp.Or(err, vacant())
		if err == nil {
			err = a.rescue(text.Bytes(), folder.Begin(text.Bytes()))
		} else if measured && ctx.Err() == nil {
			err = a.rescue(text.Bytes(), err)
		}
		if err != nil {
			return fmt.Errorf("%w\n%s was not written; do not upgrade yet", err, path)
		}
		a.log.Printf("kept in %s; install the driver, reboot, and run upgrade after with this same program", path)
		return nil
	}
	return cmd
}

func (a *app) upgradeAfter() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "after [PACKAGES]",
		Short:   "Measure the same cases on the same GPUs, and give the verdict",
		Long:    "Measure the same cases on the same GPUs, and give the verdict. Every attempt is kept, and they are judged together.",
		Example: "  kernelgate upgrade after\n  kernelgate upgrade after --accept kernel --format json",
	}
	readSettings, folder := stageFlags(cmd, "margin", "bound", "baselines")
	readVerdict := a.verdictFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		settings, err := readSettings()
		conclude, verdictErr := readVerdict()
		if err := errors.Join(err, verdictErr, settings.CheckBaselines()); err != nil {
			return err
		}
		before, err := a.readUnits(folder.File(upgrade.Before))
		if errors.Is(err, fs.ErrNotExist) {
			a.log.Printf("CANNOT TELL: there is no %s; upgrade before has to run first, with the same --dir", folder.File(upgrade.Before))
			a.code = exitNoVerdict
			return nil
		}
		if err != nil {
			return err
		}
		err = a.withPrograms(cmd.Context(), settings, packages, func(o job.Options) error {
			o.Labels[upgrade.Packages] = strings.Join(packages, " ")
			return a.attempt(cmd.Context(), o, before, *folder)
		})
		if err != nil {
			return err
		}
		// The verdict comes from the file, so it is the one that upgrade compare gives.
		after, err := a.readUnits(folder.File(upgrade.After))
		if err != nil {
			return err
		}
		settings.Policy.Margin = nil // each attempt has its own there
		settings.Policy.Bound = nil
		return conclude(before, after, settings, formats.Options{})
	}
	return cmd
}

// attempt measures, and adds the results to the host's file. It does so even after an
// interrupt or an error, or an earlier attempt would stand for this one.
func (a *app) attempt(ctx context.Context, o job.Options, before []upgrade.Unit, folder upgrade.Folder) error {
	path := folder.File(upgrade.After)
	if err := output.CheckRoom(path); err != nil {
		return err
	}
	earlier, err := a.readUnits(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	number := upgrade.NextAttempt(earlier)
	o.Labels[upgrade.Stage] = upgrade.After
	o.Labels[upgrade.AttemptKey] = strconv.Itoa(number)
	for key, share := range map[string]*float64{upgrade.Margin: o.Policy.Margin, upgrade.Bound: o.Policy.Bound} {
		if share != nil {
			o.Labels[key] = strconv.FormatFloat(*share, 'g', -1, 64)
		}
	}
	var text bytes.Buffer
	failure := a.measureAgain(ctx, o, before, result.NewWriter(&text))
	if text.Len() == 0 {
		return failure
	}
	if err := folder.AddAttempt(context.WithoutCancel(ctx), text.Bytes()); err != nil {
		return errors.Join(failure, a.rescue(text.Bytes(), err))
	}
	a.log.Printf("kept in %s, as attempt %d", path, number)
	return failure
}

// measureAgain fails only if no device could be measured. The cases of one that is gone
// are written as skipped.
func (a *app) measureAgain(ctx context.Context, o job.Options, before []upgrade.Unit, out *result.Writer) error {
	if chosen := o.Target.Device; chosen != "" && chosen != runner.AllDevices {
		j, err := job.Open(ctx, o, false)
		if err != nil {
			for _, u := range before { // it may be any of them
				skipAll(out, u, o, err)
			}
			return err
		}
		chosen = j.Runner().Devices()[0].ID
		before = slices.DeleteFunc(slices.Clone(before), func(u upgrade.Unit) bool { return u.DeviceID != chosen })
		if len(before) == 0 {
			return fmt.Errorf("%s was not measured before the upgrade", chosen)
		}
	}
	var failures []error
	for _, u := range before {
		err := context.Cause(ctx)
		if err == nil {
			err = a.measureUnit(ctx, o, u, out)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", u.Place, err))
			skipAll(out, u, o, err)
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if len(failures) == len(before) {
		return errors.Join(failures...)
	}
	for _, err := range failures {
		a.log.Printf("kernelgate: %v", err)
	}
	return nil
}

// skipAll writes the selected cases of a device as skipped.
func skipAll(out *result.Writer, u upgrade.Unit, o job.Options, reason error) {
	config := result.Config{result.Host: u.Host, result.DeviceID: u.DeviceID, result.Backend: u.Config[result.Backend]}
	maps.Copy(config, o.Labels)
	skipped := &result.Set{}
	for _, c := range u.Filter(selection(o.Settings)).Cases {
		skipped.Case(c.ID).Skip = reason.Error()
	}
	_ = out.News(skipped, config) // into memory
}

// measureUnit takes from the earlier results what to measure, and where. So a
// driver that does not start is an error, not a reason to use the CPU.
func (a *app) measureUnit(ctx context.Context, o job.Options, u upgrade.Unit, out *result.Writer) error {
	o.Full, o.Class, o.Target.Device = true, cmp.Or(o.Class, u.Config[result.Class]), ""
	o.Target.Backend = cmp.Or(u.Config[result.Backend], protocol.Auto)
	if backend.Named(o.Target.Backend).OnGPU && launcher.Hosts() == nil {
		o.Target.Device = u.DeviceID
	}
	for _, c := range u.Cases {
		if w := comm.WorldOf(c.Name); w.Ranks > 0 && !w.Launched && c.Measured() {
			o.Ranks = w.Ranks
		}
	}
	o.Policy.AnyThreads = true // as in the verdict
	o.Policy.SpareRounds = 3 * job.RecordRounds
	o.Narrow(func(id result.ID) bool { return u.Find(id) != nil })
	j, err := job.OnDevice(ctx, o)
	if err == nil {
		err = j.Expect(ctx, u.Set)
	}
	if err != nil {
		return err
	}
	return holding(ctx, j, func(j *job.Job) error {
		_, set, err := j.CheckStored(ctx, job.RecordRounds)
		if set.Aborted != "" && ctx.Err() == nil { // a GPU that worked before and does not now is a no-go
			blame(set, set.Aborted)
			err = nil
		}
		return errors.Join(err, out.News(set, j.Runner().Config()))
	})
}
