package baseline

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/sys/lock"
)

// A Change is what to do to a baseline.
type Change struct {
	// Record's measured cases get new rows.
	Record *result.Set
	// Add keeps the samples that those cases have in the baseline, and adds the new ones.
	Add bool
	// Drop, if not nil, chooses other rows to delete.
	Drop func(result.ID) bool
	// Forget, if not nil, chooses lost rows that are no longer to be reported.
	Forget func(result.LostRow) bool
	// Stamp is added to each recording's configuration, where that lacks it.
	Stamp result.Config
	// Validate, if not nil, may refuse the baseline that the change would leave.
	Validate func(*result.Set) error
	// Waiting, if not nil, is called if another update holds the folder's lock.
	Waiting func(path string)
}

// An Outcome is what a Change left.
type Outcome struct {
	Dropped   []result.ID
	Forgotten int         // how many lost rows
	Before    *result.Set // the whole old baseline
	Set       *result.Set // the whole new baseline
}

// Update applies a change to a class's folder. Rows that it does not touch stay
// byte for byte, and an error leaves the baseline as it was.
func Update(ctx context.Context, folder string, change Change) (Outcome, error) {
	if err := checkLink(folder); err != nil {
		return Outcome{}, err
	}
	release, err := lock.Within(ctx, folder, func(path string) {
		if change.Waiting != nil {
			change.Waiting(path)
		}
	})
	if err != nil {
		return Outcome{}, writeError(folder, err)
	}
	defer release()
	s, err := read(folder)
	if err != nil {
		return Outcome{}, err
	}
	before := s.texts()
	outcome, err := s.apply(folder, change)
	if err != nil {
		return Outcome{}, err
	}
	if s.environment.table == nil { // there was no baseline, and nothing to record
		return outcome, nil
	}
	s.environment.prune(s.set, outcome.Set)
	next := maps.Clone(s.committed)
	next[environmentFile] = s.environment.table.text()
	for name, text := range s.texts() {
		if text != before[name] { // any other file stays as it is, even if it is not CSV
			next[name] = text
		}
	}
	if err := checkReadable(folder, next); err != nil {
		return Outcome{}, err
	}
	if err := replace(folder, s.onDisk, s.committed, next); err != nil {
		return outcome, writeError(folder, err)
	}
	return outcome, nil
}

// checkReadable parses the files before they are written. Names and configuration keys
// come from users' results, and the reader might take one for a heading.
func checkReadable(folder string, next files) error {
	written := maps.Clone(next)
	maps.DeleteFunc(written, func(_, text string) bool { return text == "" })
	if _, err := parse(folder, nil, written); err != nil {
		return fmt.Errorf("the results would not read back (%w); the baseline is unchanged", err)
	}
	return nil
}

// texts returns the families' files as they would be written now.
func (s *stored) texts() files {
	texts := files{}
	for name, t := range s.families {
		texts[name] = t.text()
	}
	return texts
}

// apply changes the tables in memory.
func (s *stored) apply(folder string, change Change) (Outcome, error) {
	fresh := change.Record.Filter((*result.Case).Measured)
	outcome := Outcome{Before: s.set}
	outcome.Set = s.set.Filter(func(c *result.Case) bool {
		drop := change.Drop != nil && fresh.Find(c.ID) == nil && change.Drop(c.ID)
		if drop {
			outcome.Dropped = append(outcome.Dropped, c.ID)
		}
		return !drop
	})
	newRows := map[result.ID]map[string]string{}
	for _, c := range fresh.Cases {
		fields, err := s.record(folder, outcome.Set, c, change)
		if err != nil {
			return Outcome{}, fmt.Errorf("record %s: %w", c.Name, err)
		}
		newRows[c.ID] = fields
	}
	if change.Validate != nil {
		if err := change.Validate(outcome.Set); err != nil {
			return Outcome{}, err
		}
	}
	present := keysOf(outcome.Set)
	outcome.Set.Lost = nil
	for _, row := range s.set.Lost {
		switch {
		case present[row.Key]: // it has been recorded again
		case change.Forget != nil && change.Forget(row):
			outcome.Forgotten++
		default:
			outcome.Set.Lost = append(outcome.Set.Lost, row)
		}
	}
	s.rewrite(folder, outcome.Set, newRows)
	return outcome, nil
}

// record puts a case into set, and returns its row's fields.
func (s *stored) record(folder string, set *result.Set, c *result.Case, change Change) (map[string]string, error) {
	metric, err := change.Record.Metric(c)
	if err != nil {
		return nil, err
	}
	for _, m := range append(change.Record.OtherMetrics(c, metric.Unit), metric) {
		if known := set.Better[m.Unit]; known != "" && known != m.Better {
			return nil, fmt.Errorf("the baseline has %s as better when %s", m.Unit, known)
		}
		set.Better[m.Unit] = m.Better
	}
	recorded := set.Case(c.ID)
	if !change.Add {
		recorded.Samples = nil
	} else if err := result.SameWork(recorded, c); err != nil {
		return nil, fmt.Errorf("%w; record it without --add", err)
	}
	recorded.Samples = slices.Clip(recorded.Samples) // the old baseline shares the array
	if recorded.Rounding > 0 {
		restoreWork(recorded, c)
	}
	listedIn := ""
	for _, sample := range c.Samples {
		sample.Config = s.recordingFor(folder, sample.Config, change.Stamp)
		if name := sample.Config[recordingColumn]; name != listedIn {
			s.environment.addToInventory(name, c)
			listedIn = name
		}
		recorded.Samples = append(recorded.Samples, sample)
	}
	metric, err = set.MetricIn(recorded, metric.Unit)
	if err != nil {
		return nil, err
	}
	return fieldsOf(recorded, metric, set.OtherMetrics(recorded, metric.Unit))
}

// recordingFor returns the recording of a sample's configuration, and adds it to the
// environment if it is new.
func (s *stored) recordingFor(folder string, config, stamp result.Config) result.Config {
	if s.lastRecording == nil || !maps.Equal(config, s.lastConfig) {
		stamped := result.Config{}
		maps.Copy(stamped, stamp)
		maps.Copy(stamped, config)
		s.lastConfig = config
		s.lastRecording = s.environment.addRecording(filepath.Join(folder, environmentFile), stamped)
	}
	return s.lastRecording
}

// restoreWork replaces work counts that a spreadsheet has shortened by the exact ones of a
// fresh measurement.
func restoreWork(recorded, fresh *result.Case) {
	for _, sample := range recorded.Samples {
		for i, v := range sample.Values {
			if v.Unit != result.Flops && v.Unit != result.Bytes {
				continue
			}
			if exact, ok := fresh.Samples[0].Get(v.Unit); ok {
				sample.Values[i].Value = exact
			}
		}
	}
}

// rewrite deletes the rows that set lacks, and puts each of newRows in the place of its old
// row, or adds it. It sorts the files that it adds to, and uses newRows up.
func (s *stored) rewrite(folder string, set *result.Set, newRows map[result.ID]map[string]string) {
	for _, t := range s.families {
		t.rows = slices.DeleteFunc(t.rows, func(r row) bool { return set.Find(idOf(t, r)) == nil })
		for i := range t.rows {
			if id := idOf(t, t.rows[i]); newRows[id] != nil {
				t.makeRoomFor(newRows[id])
				t.rows[i] = t.newRow(newRows[id], t.rows[i])
				delete(newRows, id)
			}
		}
	}
	grown := map[*table]bool{}
	for id, fields := range newRows {
		name := FileOf(id)
		if s.families[name] == nil {
			s.families[name] = newTable(filepath.Join(folder, name), columns)
		}
		t := s.families[name]
		t.makeRoomFor(fields)
		t.rows = append(t.rows, t.newRow(fields, row{}))
		grown[t] = true
	}
	order := result.Order()
	for t := range grown {
		slices.SortFunc(t.rows, func(a, b row) int { return order(idOf(t, a), idOf(t, b)) })
	}
}
