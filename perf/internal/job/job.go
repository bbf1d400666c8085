// Package job is what the commands and go test both do: choose the cases, take
// rounds of samples, and check or record them.
package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/progress"
	"github.com/kernelgate/kernelgate/perf/internal/result"
	"github.com/kernelgate/kernelgate/perf/internal/runner"
)

// Options set up a Job.
type Options struct {
	Settings
	Programs []runner.Program
	// Scope, if not nil, limits the cases and baseline rows that concern the job.
	Scope func(result.ID) bool
	// OnePackage says that go test may have further packages.
	OnePackage bool
	Log        *progress.Log
	Echo       bool // pass on what native libraries print
}

// A Job is a selection of cases on one device.
type Job struct {
	Options
	runner   *runner.Runner
	known    map[result.ID]runner.Case
	baseline *result.Set // empty if there is none, or until Reload

	// Cases are those to measure, and Expected the baseline rows to judge them by.
	Cases    []runner.Case
	Expected *result.Set
}

// New finds the programs. The runner's Identify, then Select or Reload, come next.
func New(ctx context.Context, o Options) (*Job, error) {
	if o.Scope == nil {
		o.Scope = func(result.ID) bool { return true }
	}
	r, err := runner.New(ctx, runner.Options{
		Programs: o.Programs, Target: o.Target, Class: o.Class, Timeout: o.Timeout, Spacing: o.Pause / 10, Log: o.Log, Echo: o.Echo,
	})
	return &Job{Options: o, runner: r, baseline: &result.Set{}}, err
}

// Open returns a job that is ready to measure, with its baseline if asked.
func Open(ctx context.Context, o Options, withBaseline bool) (*Job, error) {
	j, err := New(ctx, o)
	if err == nil {
		err = j.runner.Identify(ctx)
	}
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
	j.baseline = set
	return j.Select(ctx)
}

// HasBaseline reports whether any row is in the job's scope.
func (j *Job) HasBaseline() bool {
	return slices.ContainsFunc(j.baseline.Cases, func(c *result.Case) bool { return j.Scope(c.ID) })
}

// Select sets Cases and Expected.
func (j *Job) Select(ctx context.Context) error {
	names := slices.Clone(j.Settings.Cases)
	for _, c := range j.baseline.Cases {
		names = append(names, c.Name)
	}
	all, refused, err := j.runner.List(ctx, names)
	if err != nil {
		return err
	}
	for _, name := range j.Settings.Cases {
		if reason, ok := refused[name]; reason != "" || ok && !j.mayBeElsewhere(name) {
			return fmt.Errorf("case %s: %s", name, cmp.Or(reason, "no family has that name"))
		}
	}
	j.known, j.Cases = map[result.ID]runner.Case{}, nil
	for _, c := range all {
		// A name parses in every package that has its family, but belongs to one.
		if c.Listed || j.baseline.Find(c.ID()) != nil || slices.Contains(j.Settings.Cases, c.Name) {
			j.known[c.ID()] = c
			if j.selects(c.ID(), j.Full) {
				j.Cases = append(j.Cases, c)
			}
		}
	}
	j.Expected = j.baseline.Filter(func(c *result.Case) bool { return j.selects(c.ID, j.Full) })
	return nil
}

// mayBeElsewhere reports whether another package of this go test could gate a
// case. If the baseline lacks its family, none can.
func (j *Job) mayBeElsewhere(name string) bool {
	family := result.ID{Name: name}.Family()
	return j.OnePackage && (len(j.baseline.Cases) == 0 && os.Getenv("CI") == "" ||
		slices.ContainsFunc(j.baseline.Cases, func(c *result.Case) bool { return c.Family() == family }))
}

// selects applies scope, pattern and suite. A row that no suite lists is in both.
func (j *Job) selects(id result.ID, full bool) bool {
	c := j.known[id]
	switch {
	case !j.Scope(id) || !j.Bench.Match(id.Name) || j.Skip.String() != "" && j.Skip.Match(id.Name):
		return false
	case len(j.Settings.Cases) > 0:
		return slices.Contains(j.Settings.Cases, id.Name)
	case !strings.Contains(j.Bench.String(), c.OnRequest):
		return false
	}
	return full || c.Quick || !c.Listed
}

// Empty reports whether nothing at all is selected.
func (j *Job) Empty() bool { return len(j.Cases) == 0 && len(j.Expected.Cases) == 0 }

// NothingMatches is the error for a selection without cases.
func (j *Job) NothingMatches() error {
	if slices.ContainsFunc(slices.Collect(maps.Keys(j.known)), func(id result.ID) bool { return j.selects(id, true) }) {
		return fmt.Errorf("--bench %q matches no case of the quick suite; add --suite full", j.Bench)
	}
	return fmt.Errorf("--bench %q matches no case on the %s backend; kernelgate list --suite full prints them, and --case takes other sizes",
		j.Bench, j.runner.Target.Backend)
}

// subset says how much of the baseline the selection leaves out, if any.
func (j *Job) subset() string {
	all := j.baseline.Filter(func(c *result.Case) bool { return !j.OnePackage || j.Scope(c.ID) })
	if len(j.Expected.Cases) == len(all.Cases) {
		return ""
	}
	return fmt.Sprintf("%d of the baseline's %d cases", len(j.Expected.Cases), len(all.Cases))
}

// Lock waits for the devices. The caller holds them for as long as it measures.
func (j *Job) Lock(ctx context.Context) (release func(), err error) {
	return j.runner.Lock(ctx, j.Cases)
}

// Run takes rounds samples of every case. After each round it calls each, if not
// nil, with the results so far. With an error it still returns what it measured.
func (j *Job) Run(ctx context.Context, rounds int, each func(*result.Set) error) (*result.Set, error) {
	set := &result.Set{}
	j.Log.Begin(rounds*len(j.Cases), "measuring %s in %s on %s",
		progress.Count(len(j.Cases), "case"), progress.Count(rounds, "round"), j.runner.Config()[result.Device])
	defer j.Log.End()
	for range rounds {
		err := j.runner.Round(ctx, set, j.Cases, 0)
		if each != nil {
			err = errors.Join(err, each(set))
		}
		if err != nil {
			return set, err
		}
	}
	return set, nil
}
