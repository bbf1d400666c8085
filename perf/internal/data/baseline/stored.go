package baseline

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

// A stored is a class's folder in memory: its files, their tables, and the cases in those.
type stored struct {
	onDisk      files
	committed   files // onDisk, but with any interrupted update undone
	environment *environment
	families    map[string]*table // by file name
	set         *result.Set

	// Neighbouring samples mostly share a configuration, so recordingFor remembers the last.
	lastConfig    result.Config
	lastRecording result.Config
}

func read(folder string) (*stored, error) {
	onDisk, committed, err := readStable(folder)
	if err != nil {
		return nil, err
	}
	return parse(folder, onDisk, committed)
}

// parse reads the committed files. It uses folder only to name them in errors.
func parse(folder string, onDisk, committed files) (*stored, error) {
	s := &stored{
		onDisk:      onDisk,
		committed:   committed,
		environment: newEnvironment(nil),
		families:    map[string]*table{},
		set:         &result.Set{Better: map[string]string{}},
	}
	if len(committed) == 0 {
		return s, nil
	}
	// The environment comes first, so that a newer format is refused before its rows are misread.
	var err error
	s.environment, err = readEnvironment(folder, committed)
	if err != nil {
		return nil, err
	}
	header := tables.Columns{Required: columns, Optional: optionalColumns}
	for _, name := range slices.Sorted(maps.Keys(committed)) {
		if name == environmentFile {
			continue
		}
		t, err := readTable(filepath.Join(folder, name), committed[name], header)
		if err != nil {
			return nil, err
		}
		for _, r := range t.rows {
			if err := s.addRow(t, r); err != nil {
				return nil, err
			}
		}
		s.families[name] = t
	}
	s.set.Lost = s.environment.lostRows(s.set)
	return s, nil
}
