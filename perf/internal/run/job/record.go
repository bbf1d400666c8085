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
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/run/progress"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/sys/git"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// RecordRounds is the default size of a recording.
const RecordRounds = 20

// A Recording says how to change the baseline.
type Recording struct {
	Rounds int
	Add    bool // keep the samples that the cases have
	Prune  bool // drop the selected rows that no suite lists
	Force  bool // even from a GPU that is busy or throttled
}

// prunable reports whether Recording.Prune drops a row.
func (j *Job) prunable(id result.ID) bool {
	return j.Expected.Find(id) != nil && !j.known[id].InSuite && !slices.Contains(j.Settings.Cases, id.Name)
}

// Record measures the cases and stores those that succeed. It returns them all.
// If the run breaks off, or they cannot be stored, the error says where they are kept.
func (j *Job) Record(ctx context.Context, r Recording) (*result.Set, error) {
	change := baseline.Change{Add: r.Add}
	if r.Prune {
		change.Drop = j.prunable
		change.Forget = j.concerns
		j.Cases = slices.DeleteFunc(j.Cases, func(c runner.Case) bool { return j.prunable(c.ID()) })
	}
	// Refuse now what Update would refuse after the measuring.
	err := cmp.Or(j.checkHardware(r), j.checkRoom(r.Rounds))
	if err != nil {
		return nil, err
	}
	if r.Add {
		j.runner.Recall(j.Expected)
	}
	change.Stamp = j.provenance(ctx)
	change.Record, err = j.Reference(ctx, r.Rounds, r.Force)
	switch {
	case err == nil:
		j.markSuites(change.Record)
		j.keepBuilds(change.Record)
		j.warnOfEdits(change.Stamp)
		err = Store(ctx, j.Folder(), change, j.Policy, j.Log)
		if err == nil {
			j.hasRecorded = true
			return change.Record, nil
		}
	case errors.Is(err, ErrUnfit):
		err = fmt.Errorf("%w; record --force takes it anyway; the baseline is unchanged", err)
	default:
		err = fmt.Errorf("%w; the baseline is unchanged", err)
	}
	if ctx.Err() != nil || errors.Is(err, runner.ErrRankLost) { // the measurer has kept those
		return change.Record, err
	}
	return change.Record, j.rescue(change.Record, err)
}

// checkHardware refuses a recording that would leave two kinds in the baseline.
func (j *Job) checkHardware(r Recording) error {
	measures := func(c *result.Case) bool {
		return slices.ContainsFunc(j.Cases, func(m runner.Case) bool { return m.ID() == c.ID })
	}
	kept := j.baseline.Filter(func(c *result.Case) bool { return (r.Add || !measures(c)) && (!r.Prune || !j.prunable(c.ID)) })
	grown := kept.Filter(measures)
	kept.Case(result.ID{}).Samples = j.here().Samples
	differences := gate.Mixture(kept)
	for _, c := range grown.Cases {
		differences = append(differences, gate.Hardware(c, j.here())...)
	}
	if len(differences) > 0 && !j.Policy.AnyHardware {
		return mixtureError(j.Folder(), differences)
	}
	return nil
}

// mixtureError words the refusal to record two kinds of hardware in one class.
func mixtureError(folder string, differences []string) error {
	return fmt.Errorf("%s would mix hardware (%s); record under another --class, or delete the folder to start again",
		folder, differences[0])
}

// ErrUnfit is wrapped for a GPU whose results would hide later regressions.
var ErrUnfit = errors.New("the GPU is not fit to be a reference")

// Reference is Run for results that later ones are judged by. Unless forced, it
// refuses a GPU that is busy or thermally throttled, before or while it measures.
func (j *Job) Reference(ctx context.Context, rounds int, force bool) (*result.Set, error) {
	if !force {
		if err := j.runner.Inspect(ctx); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrUnfit, err)
		}
	}
	m := j.newMeasurer(ctx, nil)
	err := m.Measure(nil, rounds, 0)
	if m.finish(err); err == nil && !force {
		err = Undisturbed(m.set)
	}
	return m.set, err
}

// Undisturbed returns an error if a run's telemetry shows its GPU busy or throttled.
func Undisturbed(set *result.Set) error {
	if found := gate.Disturbances(set); len(found) > 0 {
		return fmt.Errorf("%w: it was %s", ErrUnfit, strings.Join(slices.Sorted(maps.Values(found)), ", and "))
	}
	return nil
}

// Store adds the date to a change's stamp, applies the change, and says what it did.
func Store(ctx context.Context, folder string, change baseline.Change, policy gate.Policy, log *progress.Log) error {
	change.Validate = func(set *result.Set) error {
		if differences := gate.Mixture(set); len(differences) > 0 && !policy.AnyHardware {
			return mixtureError(folder, differences)
		}
		return nil
	}
	change.Stamp[result.Date] = time.Now().UTC().Format(time.RFC3339)
	change.Waiting = func(path string) { log.Printf("waiting for another record to finish (it holds %s)", path) }
	outcome, err := baseline.Update(ctx, folder, change)
	if err != nil {
		return err
	}
	thin, failed := 0, 0
	for _, c := range change.Record.Cases {
		switch {
		case c.Failure != "":
			failed++
			log.Printf("not recorded, because it failed: %s: %s", c.Name, c.Failure)
		case c.Skip != "":
			log.Printf("not recorded, because it was skipped: %s: %s", c.Name, c.Skip)
		case !c.Imported() && !gate.CanFire(len(outcome.Set.Cases), len(outcome.Set.Find(c.ID).Samples), gate.AttemptRounds):
			thin++
		}
		if c.Measured() {
			warnOfTraits(c, log)
		}
	}
	for _, id := range outcome.Dropped {
		log.Printf("dropped %s", id.Name)
	}
	if outcome.Forgotten > 0 {
		log.Printf("the rows that the baseline had lost are no longer expected")
	}
	recorded := len(change.Record.Filter((*result.Case).Measured).Cases)
	if recorded+len(outcome.Dropped)+outcome.Forgotten+failed == 0 {
		return ErrNothingRecorded
	}
	log.Printf("%s", describeReplaced(outcome.Before, outcome.Set, change.Record))
	log.Printf("recorded %s in %s", plural.Count(recorded, "case"), folder)
	if err := ignoreLocal(ctx, folder); err != nil {
		log.Printf("warning: git may not ignore %s, which is of this machine alone - %v", folder, err)
	}
	if len(outcome.Set.Lost) > 0 {
		log.Printf("warning: %s", gate.LostRows(outcome.Set.Lost))
	}
	if thin > 0 {
		log.Printf("warning: %s with too few samples for a check to give a verdict; add more with record --add", plural.Count(thin, "row"))
	}
	return nil
}

// ignoreLocal keeps the class local out of any checkout, unless that has it already. Its
// rows would judge other machines, and they name this one.
func ignoreLocal(ctx context.Context, folder string) error {
	path := filepath.Join(folder, ".gitignore")
	_, err := os.Lstat(path)
	if filepath.Base(folder) != runner.LocalClass || err == nil || git.Tracks(ctx, folder) {
		return nil
	}
	return os.WriteFile(path, []byte("# This baseline is of one machine. To share one, record with --class.\n*\n"), 0o644)
}

// ErrNothingRecorded means that every case was skipped.
var ErrNothingRecorded = errors.New("nothing was recorded: no case was measured")

// warnOfTraits says what a check cannot do for a case, or does in another way.
func warnOfTraits(c *result.Case, log *progress.Log) {
	if c.Verified() == result.FirstLaunchOnly {
		log.Printf("warning: %s passes Verify only after its first launch; if it does not accumulate, its timed launches are wrong - %s", c.Name, c.Rejection)
	}
	if c.Has(result.Stalls) {
		log.Printf("some launches of %s take far longer than the others, so its samples are means of many launches", c.Name)
	}
	if c.Has(result.BusyThread) {
		log.Printf("warning: %s leaves a thread running", c.Name)
	}
}
