package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/disk"
	"github.com/kernelgate/kernelgate/perf/internal/formats"
	"github.com/kernelgate/kernelgate/perf/internal/job"
	"github.com/kernelgate/kernelgate/perf/internal/launcher"
	"github.com/kernelgate/kernelgate/perf/internal/machine"
	"github.com/kernelgate/kernelgate/perf/internal/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/result"
	"github.com/kernelgate/kernelgate/perf/internal/runner"
	"github.com/kernelgate/kernelgate/perf/internal/upgrade"
)

// stageFlags adds what the two measuring stages of an upgrade share. Each host has
// its own file, so that a cluster can share the folder.
func stageFlags(cmd *cobra.Command, more ...string) (readSettings func() (job.Settings, error), fileOf func(stage string) string) {
	folder := cmd.Flags().String("dir", "kernelgate-upgrade", "`folder` that keeps the results across the reboot")
	names := slices.DeleteFunc(slices.Clone(measureFlags), func(name string) bool { return name == "baselines" })
	return settingFlags(cmd, append(names, more...)...), func(stage string) string {
		return filepath.Join(*folder, stage, url.QueryEscape(machine.Name())+".txt")
	}
}

// keepStage writes a stage's results, and keeps them elsewhere if it cannot.
func (a *app) keepStage(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return a.rescue(text, fmt.Errorf("write %s: %w", path, disk.Advise(err)))
	}
	return a.saveSamples(path, text)
}

// setAside hides results that are out of date, so that no later verdict rests on them.
func setAside(path string) error {
	err := os.Rename(path, filepath.Join(filepath.Dir(path), ".earlier-"+filepath.Base(path)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (a *app) upgradeBefore() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "before [PACKAGES]",
		Short:   "Measure under the old driver, and keep the results",
		Example: "  kernelgate upgrade before --device all",
	}
	readSettings, fileOf := stageFlags(cmd)
	rounds := cmd.Flags().Int("rounds", job.RecordRounds, "`number` of samples of each case")
	force := cmd.Flags().Bool("force", false, "replace the results of an earlier upgrade before")
	busy := cmd.Flags().Bool("allow-busy", false, "measure a GPU that is busy or thermally throttled")
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		settings, err := readSettings()
		if err := errors.Join(err, checkRounds(*rounds)); err != nil {
			return err
		}
		ctx, path := cmd.Context(), fileOf("before")
		vacant := func() error {
			if _, err := os.Stat(path); err == nil && !*force {
				return fmt.Errorf("%s holds earlier results, which may be the only ones from the old driver; --force replaces them, and --dir chooses another folder", path)
			}
			return nil
		}
		if err := cmp.Or(vacant(), checkRoom(path)); err != nil {
			return err
		}
		var text bytes.Buffer
		out, measured := result.NewWriter(&text), false
		err = a.withPrograms(ctx, settings, packages, func(o job.Options) error {
			o.Labels = result.Config{upgrade.Stage: "before"}
			return eachDevice(ctx, o, func(j *job.Job) error {
				set, err := j.Reference(ctx, *rounds, *busy)
				if errors.Is(err, job.ErrUnfit) {
					err = fmt.Errorf("%w; --allow-busy takes it anyway", err)
				}
				if set == nil {
					return err
				}
				a.noteMeasured(set)
				measured = measured || slices.ContainsFunc(set.Cases, (*result.Case).Measured)
				return errors.Join(err, out.News(set, j.Runner().Config()))
			})
		})
		if err == nil && !measured {
			err = job.ErrNothingRecorded
		}
		// Another run may have written the file while this one waited for the GPU.
		if err = cmp.Or(err, vacant()); err == nil {
			err = setAside(fileOf("after"))
		}
		if err == nil {
			err = a.keepStage(path, text.Bytes())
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
		Example: "  kernelgate upgrade after\n  kernelgate upgrade after --accept kernel --format json",
	}
	readSettings, fileOf := stageFlags(cmd, "margin", "baselines")
	readVerdict := a.verdictFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		settings, err := readSettings()
		conclude, verdictErr := readVerdict()
		if err := errors.Join(err, verdictErr); err != nil {
			return err
		}
		before, err := a.readUnits(fileOf("before"))
		if errors.Is(err, fs.ErrNotExist) {
			a.log.Printf("CANNOT TELL: there is no %s; upgrade before has to run first, with the same --dir", fileOf("before"))
			a.code = exitNoVerdict
			return nil
		}
		path := fileOf("after")
		if err := cmp.Or(err, checkRoom(path)); err != nil {
			return err
		}
		if err := setAside(path); err != nil {
			return err
		}
		var text bytes.Buffer
		if err := a.withPrograms(cmd.Context(), settings, packages, func(o job.Options) error {
			o.Labels = result.Config{upgrade.Stage: "after", upgrade.Packages: strings.Join(packages, " ")}
			if margin := settings.Policy.Margin; margin != nil {
				o.Labels[upgrade.Margin] = strconv.FormatFloat(*margin, 'g', -1, 64)
			}
			return a.measureAgain(cmd.Context(), o, before, result.NewWriter(&text))
		}); err != nil {
			return err
		}
		// The verdict comes from the file, so it is the one that upgrade compare gives.
		if err := a.keepStage(path, text.Bytes()); err != nil {
			return err
		}
		a.log.Printf("kept in %s", path)
		after, err := a.readUnits(path)
		if err != nil {
			return err
		}
		return conclude(before, after, settings, formats.Options{})
	}
	return cmd
}

// measureAgain fails only if no device could be measured. One that is gone is
// missing from the verdict.
func (a *app) measureAgain(ctx context.Context, o job.Options, before []upgrade.Unit, out *result.Writer) error {
	if chosen := o.Target.Device; chosen != "" && chosen != runner.AllDevices {
		j, err := job.Open(ctx, o, false)
		if err != nil {
			return err
		}
		chosen = j.Runner().Devices()[0].ID
		if before = slices.DeleteFunc(slices.Clone(before), func(u upgrade.Unit) bool { return u.DeviceID != chosen }); len(before) == 0 {
			return fmt.Errorf("%s was not measured before the upgrade", chosen)
		}
	}
	var failures []error
	for _, u := range before {
		if err := a.measureUnit(ctx, o, u, out); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", u.Place, err))
		}
	}
	if len(failures) == len(before) {
		return errors.Join(failures...)
	}
	for _, err := range failures {
		a.log.Printf("kernelgate: %v", err)
	}
	return nil
}

// measureUnit takes from the earlier results what to measure, and where. So a
// driver that does not start is an error, not a reason to use the CPU.
func (a *app) measureUnit(ctx context.Context, o job.Options, u upgrade.Unit, out *result.Writer) error {
	o.Full, o.Class, o.Target.Device = true, cmp.Or(o.Class, u.Config[result.Class]), ""
	o.Target.Backend = cmp.Or(u.Config[result.Backend], protocol.Auto)
	if o.Target.Backend == device.CUDA && launcher.Hosts() == nil {
		o.Target.Device = u.DeviceID
	}
	for _, c := range u.Cases {
		if w := comm.WorldOf(c.Name); w.Ranks > 0 && !w.Launched && c.Measured() {
			o.Ranks = w.Ranks
		}
	}
	o.Policy.AnyThreads = true // as in the verdict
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
