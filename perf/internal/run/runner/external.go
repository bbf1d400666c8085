package runner

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/run/external"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/sys/lock"
)

// This file has the runner's part for external programs, which are those without the harness.

func (r *Runner) isExternal(c Case) bool { return r.ProgramOf(c).Kind != process.Worker }

// IsCommand reports whether the runner's program is a command. There is then no other.
func (r *Runner) IsCommand() bool {
	return slices.ContainsFunc(r.Programs, func(p process.Program) bool { return p.Kind == process.Command })
}

// CommandFailed reports whether List has seen the runner's command fail.
func (r *Runner) CommandFailed() bool { return r.IsCommand() && r.sourceOf(0).Failed() }

// showsAllGPUs reports whether an external program can use each of several GPUs. It is kept to
// one only if the user chose one.
func (r *Runner) showsAllGPUs() bool {
	hasExternal := slices.ContainsFunc(r.Programs, func(p process.Program) bool { return p.Kind != process.Worker })
	return hasExternal && len(r.devices) > 1 && !r.oneDevice
}

// sourceOf returns the source of an external program. The device must have been identified.
func (r *Runner) sourceOf(program int) external.Source {
	if r.sources[program] != nil {
		return r.sources[program]
	}
	p := r.Programs[program]
	var held []string
	for _, locked := range r.devicesToLock(nil) {
		held = append(held, locked.deviceID)
	}
	p.Env = append(slices.Clip(p.Env), lock.Inherit(held))
	if r.oneDevice {
		p.Env = append(p.Env, "CUDA_VISIBLE_DEVICES="+r.devices[0].ID)
	}
	if r.Target.Threads > 0 && p.Kind == process.GoBenchmarks {
		p.Env = append(p.Env, "GOMAXPROCS="+strconv.Itoa(r.Target.Threads))
	}
	r.sources[program] = external.New(p, external.Options{Timeout: r.Timeout, Watch: r.watch})
	return r.sources[program]
}

// listExternal gives what a worker would reply to protocol.List. It has to run the program, so it
// holds the device meanwhile.
func (r *Runner) listExternal(ctx context.Context, program int, expected []result.ID) (reply protocol.Reply, err error) {
	if r.devices == nil {
		if err := r.Identify(ctx); err != nil {
			return reply, err
		}
	}
	if !r.locked {
		release, err := r.Lock(ctx, nil)
		if err != nil {
			return reply, err
		}
		defer release()
	}
	defer r.stopWatching()

	source := r.sourceOf(program)
	wanted := func(family string) bool { return r.WantsFamily == nil || r.WantsFamily(family) }
	ids, err := source.List(ctx, wanted, expected)
	for _, id := range ids {
		reply.Cases = append(reply.Cases, protocol.Case{Pkg: id.Pkg, Name: id.Name, Listed: true, InSuite: true, Quick: true})
	}

	// The empty lines clear those of the worker that identified the device.
	reply.Build = map[string]string{result.Binary: "", result.Toolchain: "", result.BuildFlags: "", "isa": ""}
	maps.Copy(reply.Build, source.Config(ctx))
	if r.showsAllGPUs() {
		reply.Build[result.VisibleGPUs] = result.AllGPUs
	}
	return reply, err
}

// watch calls run, and returns the GPU's telemetry for that time. A worker reads it, so that the
// run itself stays clear of the driver. That worker lasts until stopWatching.
func (r *Runner) watch(ctx context.Context, run func()) (telemetry map[string]float64, err error) {
	if !r.Traits().HasTelemetry || r.Target.NoTelemetry {
		run()
		return nil, nil
	}
	if r.watcher == nil {
		r.watcher, err = startWorker(ctx, process.Local{}, process.Program{Env: r.Programs[0].Env})
		if err != nil {
			return nil, err
		}
	}
	_, err = r.watcher.ask(ctx, protocol.Request{Op: protocol.Watch, Target: r.Target}, r.setupTimeout())
	if err != nil {
		return nil, err
	}
	run()
	reply, err := r.watcher.ask(ctx, protocol.Request{Op: protocol.Unwatch}, r.setupTimeout())
	return reply.Telemetry, err
}

func (r *Runner) stopWatching() {
	if r.watcher != nil {
		r.watcher.stop()
		r.watcher = nil
	}
}

// sampleExternal adds a sample of each case to the round. The cases are of one program.
func (r round) sampleExternal(ctx context.Context, cases []Case) error {
	var ids []result.ID
	for _, c := range cases {
		ids = append(ids, c.ID())
	}
	program := cases[0].program
	source := r.sourceOf(program)
	for _, batch := range source.Batches(ids) {
		outcome, err := source.Sample(ctx, batch, external.Request{})
		if err != nil {
			return err
		}
		r.addOutcome(r.set, program, batch, outcome, r.attempt)
		r.Log.Step(len(batch))
	}
	return nil
}

// addOutcome adds to set what one process of an external program gave for a batch of cases.
func (r *Runner) addOutcome(set *result.Set, program int, batch []result.ID, outcome external.Outcome, attempt int) {
	set.Declare(outcome.Better)
	config := r.ConfigOf(Case{program: program})
	logged := "" // a command that fails does so for all of its cases
	for _, id := range batch {
		got := outcome.Case(id)
		c := set.Case(id)
		c.Failure = failureOf(outcome.Set, got)
		switch {
		case c.Failure != "":
			if c.Failure != logged {
				r.Log.Printf("%s failed - %s", id.Name, c.Failure)
				r.echoLines(outcome.Messages, true)
			}
			logged = c.Failure
		case got.Skip != "":
			c.Skip = result.OneLine(printable(got.Skip))
		case len(got.Samples) == 0:
			c.Skip = "the program gave no result for it"
		default:
			sample := got.Samples[0]
			sample.Attempt = attempt
			sample.Config = withProgramsLines(config, sample.Config)
			line := resultLine(slowedDown(outcome.Set, got, r.ExtraWork[id]))
			line.addTelemetry(outcome.Telemetry)
			sample.Values = line
			c.Samples = append(c.Samples, sample)
		}
	}
}

// failureOf says why a case's result cannot be used, or is empty.
func failureOf(set *result.Set, c *result.Case) string {
	failure := c.Failure
	if c.Measured() {
		if _, err := set.Metric(c); err != nil {
			failure = err.Error()
		}
	}
	return result.OneLine(printable(failure))
}

// withProgramsLines adds to the runner's configuration what only the program's results say, such
// as the version of a library.
func withProgramsLines(config, own result.Config) result.Config {
	merged := result.Config{}
	for key, value := range own {
		// The run knows these better. Above all, its samples are no single imported values.
		overruled := []string{"pkg", result.Date, result.ImportedFrom, result.Binary, result.Commit}
		if !slices.Contains(overruled, key) {
			merged[key] = value
		}
	}
	maps.Copy(merged, config)
	return merged
}

// slowedDown returns the values of a case's only sample, as if it had taken longer by a share of
// its time. That is how calibrate slows down a program whose code it cannot reach.
func slowedDown(set *result.Set, c *result.Case, share float64) []result.Value {
	values := slices.Clone(c.Samples[0].Values)
	gated, _ := set.Metric(c) // failureOf has checked it
	for i, v := range values {
		if v.Unit == gated.Unit && gated.Better == result.Higher {
			values[i].Value /= 1 + share
		} else if v.Unit == gated.Unit {
			values[i].Value *= 1 + share
		}
	}
	return values
}
