package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/run/launcher"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
)

// withPrograms calls do with the options for the named packages, or for the
// built-in suites if there are none.
func (a *app) withPrograms(ctx context.Context, settings job.Settings, patterns []string, do func(job.Options) error) error {
	o := job.Options{Settings: settings, Log: a.log, Echo: true, Save: a.save}
	if len(patterns) == 0 {
		o.Labels = result.Config{result.Commit: job.CommitOfCommand(ctx, settings.Baselines)}
		if err := runner.CheckCommand(ctx); err != nil {
			return err
		}
		return do(o)
	}
	if launcher.Hosts() != nil {
		return errors.New("the ranks of a launcher run only their own program's cases; launch the package's test binary, or a command that gives its families to cli.Main")
	}
	o.Labels = result.Config{result.Commit: job.Commit(ctx, settings.Baselines)}
	return withScratch(func(folder string) error {
		a.log.Printf("building %s", strings.Join(patterns, " "))
		packages, err := runner.Build(ctx, patterns, folder)
		if err != nil && !strings.Contains(patterns[0], ".") {
			return fmt.Errorf("%w\narguments are Go packages; to choose cases, use --bench %s", err, patterns[0])
		} else if err != nil {
			return err
		}
		o.Programs, o.Scope = packages.Programs, func(id result.ID) bool { return packages.Covers(id.Pkg) }
		return do(o)
	})
}

// withJob calls do with a job that has its baseline and a selection, and holds its devices.
func (a *app) withJob(ctx context.Context, settings job.Settings, patterns []string, do func(*job.Job) error) error {
	return a.withPrograms(ctx, settings, patterns, func(o job.Options) error {
		j, err := job.Open(ctx, o, true)
		if err != nil {
			return err
		}
		return holding(ctx, j, do)
	})
}

// withPair calls do with a job for each side, and holds their devices.
func withPair(ctx context.Context, options [2]job.Options, do func(old, j *job.Job) error) error {
	var jobs [2]*job.Job
	var devices [2][]string
	for i, o := range options {
		j, err := job.OnDevice(ctx, o)
		if err != nil {
			return fmt.Errorf("the %s side: %w", runner.SideNames[i], err)
		}
		for _, d := range j.Runner().Devices() {
			devices[i] = append(devices[i], d.ID)
		}
		jobs[i] = j
	}
	if !slices.Equal(devices[0], devices[1]) {
		return fmt.Errorf("the old side found %q and the new side %q; both must use the same devices", devices[0], devices[1])
	}
	if err := job.SelectPair(ctx, jobs[0], jobs[1]); err != nil {
		return err
	}
	release, err := jobs[1].Runner().Lock(ctx, slices.Concat(jobs[0].Cases, jobs[1].Cases))
	if err != nil {
		return err
	}
	defer release()
	return do(jobs[0], jobs[1])
}

// holding calls do while the job, which must have a selection, holds its devices.
func holding(ctx context.Context, j *job.Job, do func(*job.Job) error) error {
	if j.Empty() {
		return j.NothingMatches()
	}
	release, err := j.Lock(ctx)
	if err != nil {
		return err
	}
	defer release()
	return do(j)
}

// eachDevice calls do with a job for the chosen device, or with --device all for
// each GPU in turn. The cases of several ranks then go with the first, and one
// GPU's trouble does not keep the others from their turn.
func eachDevice(ctx context.Context, o job.Options, do func(*job.Job) error) error {
	all := o.Target.Device == runner.AllDevices
	if all {
		o.Target.Device = ""
	}
	j, err := job.Open(ctx, o, false)
	if err != nil {
		return err
	}
	target := j.Runner().Target
	if !all || j.Empty() || !j.Runner().Traits().OnGPU || target.World.Launched {
		return holding(ctx, j, do)
	}
	o.Narrow(func(id result.ID) bool { return comm.WorldOf(id.Name).Ranks == 0 })
	var failures error
	for i, gpu := range j.Runner().Devices() {
		if o.Target.Device = gpu.ID; i > 0 {
			j, err = job.Open(ctx, o, false)
		}
		if err == nil && !j.Empty() {
			o.Log.Printf("GPU %d, %s", i, gpu.ID)
			err = holding(ctx, j, do)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", gpu.ID, err))
		}
	}
	return failures
}
