// Package record makes a baseline from a file of results, for record --from. A recording that
// measures is job.OpenAndRecord.
package record

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/run/progress"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/tools/input"
)

// An Import says which file to record, and how.
type Import struct {
	Path string
	job.Settings
	job.Recording // its Rounds has no meaning here
	// ForCheck leaves out the rows of another tool's log that no built-in case measures.
	ForCheck bool
}

// Run changes the baseline of the results' class.
func (im Import) Run(ctx context.Context, in input.Reader) (job.Outcome, error) {
	var outcome job.Outcome
	whole, err := in.Set(im.Path)
	if err != nil {
		return outcome, err
	}
	if whole.Aborted != "" {
		outcome.Failed = job.HasFailure(whole)
		return outcome, fmt.Errorf("%s: the run did not finish: %s", im.Path, whole.Aborted)
	}
	if err := im.checkKind(whole); err != nil {
		return outcome, err
	}
	set, err := im.selectCases(whole)
	if err != nil {
		return outcome, err
	}
	if err := job.Undisturbed(set); err != nil && !im.Force {
		return outcome, fmt.Errorf("%s: %w; --force takes it anyway", im.Path, err)
	}
	if err := im.store(ctx, set, in.Log); err != nil {
		return outcome, err
	}
	in.Warn(formats.Caveats(set))
	if slices.ContainsFunc(set.Cases, formats.HasNoBuiltinCase) {
		in.Log.Printf("warning: check would call the rows in place and of size 0 missing; to leave them out, record with --for-check --prune")
	}
	outcome.Failed = job.HasFailure(set)
	return outcome, nil
}

// checkKind refuses results of another backend than the chosen one, and telemetry.
func (im Import) checkKind(set *result.Set) error {
	backends := set.Settings(result.Backend)
	wanted := im.Target.Backend
	if wanted != protocol.Auto && len(backends) > 0 && !slices.Contains(backends, wanted) {
		return fmt.Errorf("%s has results of the %s backend, not of %s", im.Path, backends[0], wanted)
	}
	kind := formats.Kind(cmp.Or(set.Settings(result.ImportedFrom)...))
	if kind == formats.Telemetry || kind == formats.SMI {
		return fmt.Errorf("%s is telemetry, which is never gated and has no baseline; kernelgate fleet judges it", im.Path)
	}
	return nil
}

// selectCases applies --bench, --case and --for-check.
func (im Import) selectCases(whole *result.Set) (*result.Set, error) {
	set := whole.Unsuffixed().Filter(im.Keeps)
	for _, name := range im.Cases {
		if !slices.ContainsFunc(set.Cases, func(c *result.Case) bool { return c.Name == name }) {
			return nil, fmt.Errorf("%s has no case %s", im.Path, name)
		}
	}
	if len(set.Cases) == 0 {
		return nil, fmt.Errorf("--bench %q matches no case in %s", im.Bench, im.Path)
	}
	if !im.ForCheck {
		return set, nil
	}
	set = set.Filter(func(c *result.Case) bool { return !formats.HasNoBuiltinCase(c) })
	if len(set.Cases) == 0 {
		return nil, fmt.Errorf("--for-check leaves no case of %s: all are in place or of size 0", im.Path)
	}
	return set, nil
}

// store records under --class, else under the class that the results name, else as local.
func (im Import) store(ctx context.Context, set *result.Set, log *progress.Log) error {
	classes := set.Settings(result.Class)
	if im.Class == "" && len(classes) > 1 {
		return fmt.Errorf("%s has results of the classes %q; record each from a file of its own", im.Path, classes)
	}
	class := cmp.Or(im.Class, cmp.Or(classes...), runner.LocalClass)
	if err := baseline.CheckClass(class); err != nil {
		return fmt.Errorf("%s: %w", im.Path, err)
	}
	set.Reclass(class)
	change := baseline.Change{Record: set, Add: im.Add, Stamp: job.ImportStamp(ctx, im.Baselines)}
	if im.Prune {
		selectsAll := im.Bench.String() == "" && len(im.Cases) == 0
		change.Drop = func(id result.ID) bool { return im.Keeps(&result.Case{ID: id}) && set.Find(id) == nil }
		change.Forget = func(result.LostRow) bool { return selectsAll }
	}
	return job.Store(ctx, filepath.Join(im.Baselines, class), change, im.Policy, log)
}
