package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/run/progress"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/sys/git"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// ErrNothingRecorded means that every case was skipped.
var ErrNothingRecorded = errors.New("nothing was recorded: no case was measured")

// Store applies a change to the baseline in a class's folder, and logs what it did. It adds
// the date to the change's stamp.
func Store(ctx context.Context, folder string, change baseline.Change, p gate.Policy, log *progress.Log) error {
	change.Validate = func(set *result.Set) error {
		if differences := gate.Mixture(set); len(differences) > 0 && !p.AnyHardware {
			return mixtureError(folder, differences)
		}
		return nil
	}
	change.Stamp[result.Date] = time.Now().UTC().Format(time.RFC3339)
	change.Waiting = func(path string) { log.Printf("waiting for another record to finish (it holds %s)", path) }
	update, err := baseline.Update(ctx, folder, change)
	if err != nil {
		return err
	}

	for _, c := range change.Record.Cases {
		logRecordedCase(c, log)
	}
	for _, id := range update.Dropped {
		log.Printf("dropped %s", id.Name)
	}
	if update.Forgotten > 0 {
		log.Printf("the rows that the baseline had lost are no longer expected")
	}
	recorded := len(change.Record.Filter((*result.Case).Measured).Cases)
	if recorded+len(update.Dropped)+update.Forgotten == 0 && !HasFailure(change.Record) {
		return ErrNothingRecorded
	}
	log.Printf("%s", describeReplaced(update.Before, update.Set, change.Record))
	log.Printf("recorded %s in %s", plural.Count(recorded, "case"), folder)

	if err := ignoreLocal(ctx, folder); err != nil {
		log.Printf("warning: git may not ignore %s, which is of this machine alone - %v", folder, err)
	}
	if len(update.Set.Lost) > 0 {
		log.Printf("warning: %s", gate.LostRows(update.Set.Lost))
	}
	if short := countShortRows(change.Record, update.Set); short > 0 {
		log.Printf("warning: %s with too few samples for a check to give a verdict; add more with record --add", plural.Count(short, "row"))
	}
	return nil
}

// mixtureError words the refusal to record two kinds of hardware in one class.
func mixtureError(folder string, differences []string) error {
	return fmt.Errorf("%s would mix hardware (%s); record under another --class, or delete the folder to start again",
		folder, differences[0])
}

// logRecordedCase says why a case was not recorded, or what a check will do differently for it.
func logRecordedCase(c *result.Case, log *progress.Log) {
	switch {
	case c.Failure != "":
		log.Printf("not recorded, because it failed: %s: %s", c.Name, c.Failure)
	case c.Skip != "":
		log.Printf("not recorded, because it was skipped: %s: %s", c.Name, c.Skip)
	}
	if !c.Measured() {
		return
	}
	if c.Verified() == result.FirstLaunchOnly {
		log.Printf("warning: %s passes Verify only after its first launch; if it does not accumulate, its timed launches are wrong - %s",
			c.Name, c.Rejection)
	}
	if c.Has(result.Stalls) {
		log.Printf("some launches of %s take far longer than the others, so its samples are means of many launches", c.Name)
	}
	if c.Has(result.BusyThread) {
		log.Printf("warning: %s leaves a thread running", c.Name)
	}
}

// countShortRows counts the recorded cases whose rows have too few samples for any slowdown
// to be significant.
func countShortRows(recorded, stored *result.Set) int {
	short := 0
	for _, c := range recorded.Cases {
		if c.Failure != "" || c.Skip != "" || c.Imported() {
			continue
		}
		if !gate.CanFire(len(stored.Cases), len(stored.Find(c.ID).Samples), gate.AttemptRounds) {
			short++
		}
	}
	return short
}

// ignoreLocal has git ignore the class "local", unless git tracks it already. Its rows would
// otherwise judge other machines, and they name this one.
func ignoreLocal(ctx context.Context, folder string) error {
	path := filepath.Join(folder, ".gitignore")
	_, err := os.Lstat(path)
	exists := err == nil
	if filepath.Base(folder) != runner.LocalClass || exists || git.Tracks(ctx, folder) {
		return nil
	}
	return os.WriteFile(path, []byte("# This baseline is of one machine. To share one, record with --class.\n*\n"), 0o644)
}
