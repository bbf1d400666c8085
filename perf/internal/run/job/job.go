// Package job is what the commands and go test both do: choose the cases, take
// rounds of samples, and check or record them.
package job

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/launcher"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/run/progress"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
)

// Options set up a Job.
type Options struct {
	Settings
	Programs []process.Program // default: the running binary
	// Scope, if not nil, limits the cases and baseline rows that concern the job.
	Scope func(result.ID) bool
	// OnePackage says that go test may have further packages.
	OnePackage bool
	Log        *progress.Log
	Echo       bool // pass on what native libraries print
	// Save names the file that the caller will put the samples in, if any.
	Save string
	// Labels are further configuration lines for the results.
	Labels result.Config
}

// Narrow limits the scope further.
func (o *Options) Narrow(keep func(result.ID) bool) {
	scope := o.Scope
	o.Scope = func(id result.ID) bool { return keep(id) && (scope == nil || scope(id)) }
}

// A Job is a selection of cases on one device.
type Job struct {
	Options
	runner    *runner.Runner
	known     map[result.ID]runner.Case
	baseline  *result.Set // empty if there is none, or until Reload
	lastRound time.Time   // when it began
	// wasQuick has the cases that the quick suite had at another revision.
	wasQuick    map[result.ID]bool
	notes       []string // for the report
	hasRecorded bool

	// Cases are those to measure, and Expected the baseline rows to judge them by.
	Cases    []runner.Case
	Expected *result.Set
}

// New finds the programs, and needs no device.
func New(ctx context.Context, o Options) (*Job, error) {
	if o.Programs == nil {
		o.Programs = []process.Program{{}}
	}
	r, err := runner.New(ctx, runner.Options{
		Programs: o.Programs, Hosts: launcher.Hosts(), Target: o.Target, Ranks: o.Ranks, Class: o.Class,
		Timeout: o.Timeout, Log: o.Log, Echo: o.Echo, Labels: o.Labels,
	})
	launcher.Watch(o.Timeout)
	o.Narrow(func(id result.ID) bool { return r.Runs(id.Name) })
	return &Job{Options: o, runner: r, baseline: &result.Set{}, Expected: &result.Set{}}, err
}

// OnDevice is New, and finds the device too. Select, Reload or Expect comes next.
func OnDevice(ctx context.Context, o Options) (*Job, error) {
	j, err := New(ctx, o)
	if err != nil {
		return nil, err
	}
	return j, j.runner.Identify(ctx)
}

// Open returns a job that is ready to measure, with its baseline if asked.
func Open(ctx context.Context, o Options, withBaseline bool) (*Job, error) {
	j, err := OnDevice(ctx, o)
	switch {
	case err != nil:
		return nil, err
	case withBaseline:
		return j, j.Reload(ctx)
	}
	return j, j.Select(ctx)
}

// Runner is the job's device.
func (j *Job) Runner() *runner.Runner { return j.runner }

// Folder is where the class's baseline is, or would be.
func (j *Job) Folder() string { return filepath.Join(j.Baselines, j.runner.Class) }

// Reload reads the baseline, if there is one, and selects again. A baseline's
// class is its folder's name, so that a renamed folder keeps working.
func (j *Job) Reload(ctx context.Context) error {
	set, err := baseline.Load(j.Folder())
	if errors.Is(err, baseline.ErrAbsent) {
		set, err = &result.Set{}, nil
	}
	if err != nil {
		return err
	}
	set.Reclass(j.runner.Class)
	if err := j.Expect(ctx, set); err != nil || j.Base == nil {
		return err
	}
	return j.expectQuickSuiteOf(ctx, *j.Base)
}

// Baseline is all of it, whatever is selected.
func (j *Job) Baseline() *result.Set { return j.baseline }

// Expect makes a set the baseline, and selects again.
func (j *Job) Expect(ctx context.Context, set *result.Set) error {
	j.baseline = set
	return j.Select(ctx)
}

// HasBaseline reports whether any row is in the job's scope.
func (j *Job) HasBaseline() bool {
	return len(j.Expected.Lost) > 0 || slices.ContainsFunc(j.baseline.Cases, func(c *result.Case) bool { return j.Scope(c.ID) })
}

// Lock waits for the devices. The caller holds them for as long as it measures.
func (j *Job) Lock(ctx context.Context) (release func(), err error) {
	return j.runner.Lock(ctx, j.Cases)
}
