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
	// Add keeps the samples that those cases have.
	Add bool
	// Drop, if not nil, chooses other rows to delete.
	Drop func(result.ID) bool
	// Forget, if not nil, chooses lost rows that are not to be missed any more.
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
	Forgotten int         // lost rows
	Before    *result.Set // the whole old baseline
	Set       *result.Set // and the new one
}

// Update applies a change to a class's folder. Rows that it does not touch stay
// byte for byte, and an error leaves the baseline as it was.
func Update(ctx context.Context, folder string, change Change) (Outcome, error) {
	if err := confined(folder); err != nil {
		return Outcome{}, err
	}
	release, err := lock.Within(ctx, folder, func(path string) {
		if change.Waiting != nil {
			change.Waiting(path)
		}
	})
	if err != nil {
		return Outcome{}, unwritten(folder, err)
	}
	defer release()
	s, err := read(folder)
	if err != nil {
		return Outcome{}, err
	}
	before := s.texts()
	outcome, err := s.apply(folder, change)
	if err != nil || s.environment.table == nil {
		return outcome, err
	}
	s.environment.keep(s.set, outcome.Set)
	next := maps.Clone(s.files)
	next[environmentFile] = s.environment.table.text()
	for name, text := range s.texts() {
		if text != before[name] {
			next[name] = text
		}
	}
	// Names and keys come from users' files, and one may be taken for a heading.
	written := maps.Clone(next)
	maps.DeleteFunc(written, func(_, text string) bool { return text == "" })
	if _, err := parse(folder, nil, written); err != nil {
		return Outcome{}, fmt.Errorf("the results would not read back (%w); the baseline is unchanged", err)
	}
	return outcome, unwritten(folder, replace(folder, s.disk, s.files, next))
}

func (s *stored) texts() map[string]string {
	texts := map[string]string{}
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
	values := map[result.ID]map[string]string{}
	for _, c := range fresh.Cases {
		var err error
		if values[c.ID], err = s.record(folder, outcome.Set, c, change); err != nil {
			return Outcome{}, fmt.Errorf("record %s: %w", c.Name, err)
		}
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
		case present[row.Key]:
		case change.Forget != nil && change.Forget(row):
			outcome.Forgotten++
		default:
			outcome.Set.Lost = append(outcome.Set.Lost, row)
		}
	}
	s.rewrite(folder, outcome.Set, values)
	return outcome, nil
}

// record puts a case into set, and returns its row's fields.
func (s *stored) record(folder string, set *result.Set, c *result.Case, change Change) (map[string]string, error) {
	metric, err := change.Record.Metric(c)
	if err != nil {
		return nil, err
	}
	if known := set.Better[metric.Unit]; known != "" && known != metric.Better {
		return nil, fmt.Errorf("the baseline has %s as better when %s", metric.Unit, known)
	}
	set.Better[metric.Unit] = metric.Better
	row := set.Case(c.ID)
	if !change.Add {
		row.Samples = nil
	} else if err := result.SameWork(row, c); err != nil {
		return nil, fmt.Errorf("%w; record it without --add", err)
	}
	row.Samples = slices.Clip(row.Samples)
	if row.Rounding > 0 { // the new samples have the exact counts
		restoreWork(row, c)
	}
	listedIn := ""
	for _, sample := range c.Samples {
		if s.recording == nil || !maps.Equal(sample.Config, s.recorded) {
			config := result.Config{}
			maps.Copy(config, change.Stamp)
			maps.Copy(config, sample.Config)
			s.recorded, s.recording = sample.Config, s.environment.add(filepath.Join(folder, environmentFile), config)
		}
		if name := s.recording[recordingColumn]; name != listedIn {
			s.environment.list(name, c)
			listedIn = name
		}
		sample.Config = s.recording
		row.Samples = append(row.Samples, sample)
	}
	if metric, err = set.MetricIn(row, metric.Unit); err != nil {
		return nil, err
	}
	return fields(row, metric)
}

func restoreWork(row, from *result.Case) {
	for _, sample := range row.Samples {
		for i, v := range sample.Values {
			if exact, ok := from.Samples[0].Get(v.Unit); ok && (v.Unit == result.Flops || v.Unit == result.Bytes) {
				sample.Values[i].Value = exact
			}
		}
	}
}

// rewrite replaces, deletes and adds rows. It sorts the files that it adds to.
func (s *stored) rewrite(folder string, set *result.Set, values map[result.ID]map[string]string) {
	for _, t := range s.families {
		t.rows = slices.DeleteFunc(t.rows, func(r row) bool { return set.Find(idOf(t, r)) == nil })
		for i, r := range t.rows {
			if id := idOf(t, r); values[id] != nil {
				t.rows[i] = t.newRow(values[id], r)
				delete(values, id)
			}
		}
	}
	grown := map[*table]bool{}
	for id, f := range values {
		name := FileOf(id)
		if s.families[name] == nil {
			s.families[name] = newTable(filepath.Join(folder, name), columnsFor(f))
		}
		t := s.families[name]
		t.rows, grown[t] = append(t.rows, t.newRow(f, row{})), true
	}
	order := result.Order()
	for t := range grown {
		slices.SortFunc(t.rows, func(a, b row) int { return order(idOf(t, a), idOf(t, b)) })
	}
}
