package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/job"
	"github.com/kernelgate/kernelgate/perf/internal/result"
	"github.com/kernelgate/kernelgate/perf/internal/runner"
)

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
	if !all || j.Empty() || target.Backend != device.CUDA || target.World.Launched {
		return holding(ctx, j, do)
	}
	scope := o.Scope
	o.Scope = func(id result.ID) bool { return comm.WorldOf(id.Name).Ranks == 0 && (scope == nil || scope(id)) }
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
