package baseline

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
	"github.com/kernelgate/kernelgate/perf/internal/text/envvar"
)

// The columns of environment.csv that are not configuration lines.
const (
	formatColumn    = "format"
	recordingColumn = "recording"
	inventoryColumn = "recorded-cases"
)

// leadingColumns start the header of a new file.
var leadingColumns = []string{formatColumn, recordingColumn, "date", "commit", "host", "driver"}

// An environment is environment.csv: the recordings that the families' rows refer to.
type environment struct {
	table   *table                   // nil until there is a file
	configs map[string]result.Config // by the recording's name, which each also has under recordingColumn
	// inventories is by the recording's name too. The first release's recordings have none.
	inventories map[string]inventory
}

func newEnvironment(t *table) *environment {
	return &environment{table: t, configs: map[string]result.Config{}, inventories: map[string]inventory{}}
}

func readEnvironment(folder string, f files) (*environment, error) {
	path := filepath.Join(folder, environmentFile)
	text, ok := f[environmentFile]
	if !ok {
		return nil, fmt.Errorf("%s is missing, and the other files there need it", path)
	}
	t, err := readTable(path, text, tables.Columns{
		Required: []string{formatColumn, recordingColumn},
		Optional: slices.Concat(result.GPUSettings, []string{result.DeviceID, result.ImportedFrom, inventoryColumn}),
	})
	if err != nil {
		return nil, err
	}
	for i, name := range t.header.Cells { // spell each heading as a configuration line's key
		t.header.Cells[i] = strings.Join(strings.Fields(strings.ToLower(name)), "-")
	}
	e := newEnvironment(t)
	for i, r := range t.rows {
		mayBeCutOff := t.lacksNewline && i == len(t.rows)-1
		if err := e.readRecording(r, mayBeCutOff); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, r.Line, err)
		}
	}
	return e, nil
}

func (e *environment) readRecording(r row, mayBeCutOff bool) error {
	t := e.table
	version, err := r.Int(formatColumn)
	if err != nil || version < 1 {
		return fmt.Errorf("%q is not a format version", t.get(r, formatColumn))
	}
	if version > Format {
		return fmt.Errorf("format version %d is newer than %d, which this kernelgate reads; upgrade it", version, Format)
	}
	name := t.get(r, recordingColumn)
	if name == "" || e.configs[name] != nil {
		return fmt.Errorf("the recording needs a name of its own, not %q", name)
	}
	config := result.Config{}
	for i, key := range t.header.Cells {
		if key != "" && key != formatColumn && key != inventoryColumn && r.Cells[i] != "" {
			config[key] = r.Cells[i]
		}
	}
	listed := t.get(r, inventoryColumn)
	if listed != "" {
		e.inventories[name], err = parseInventory(listed)
		if err != nil {
			return err
		}
	}
	// A row that has lost the end of its last field no longer matches its name.
	if mayBeCutOff && name != recordingName(config, listed != "") {
		return errors.New("the file is cut off in this row")
	}
	for key, value := range config {
		config[key] = envvar.Redact(key, value)
	}
	e.configs[name] = config
	return nil
}

// recordingName is a digest of a recording's configuration. An inventory can change later,
// so the digest covers only whether there is one.
func recordingName(config result.Config, hasInventory bool) string {
	config = maps.Clone(config)
	delete(config, recordingColumn)
	if hasInventory {
		config[inventoryColumn] = ""
	}
	return fmt.Sprintf("r%.4x", sha256.Sum256(fmt.Append(nil, config)))
}

// addRecording adds a row for a configuration, unless there is one. It returns the
// recording's configuration, which includes its name. path is that of environment.csv.
func (e *environment) addRecording(path string, config result.Config) result.Config {
	config = maps.Clone(config)
	maps.DeleteFunc(config, func(key, value string) bool {
		return value == "" || key == "pkg" || key == formatColumn || key == inventoryColumn
	})
	name := recordingName(config, true)
	if e.configs[name] != nil {
		return e.configs[name]
	}
	config[recordingColumn] = name
	if e.table == nil {
		e.table = newTable(path, leadingColumns)
	}
	e.configs[name] = config
	t := e.table
	needed := append(slices.Sorted(maps.Keys(config)), inventoryColumn)
	added := slices.DeleteFunc(needed, func(key string) bool { return slices.Contains(t.header.Cells, key) })
	if len(added) > 0 {
		t.widen(added)
	}
	values := maps.Clone(config)
	values[formatColumn] = strconv.Itoa(Format)
	t.rows = append(t.rows, t.newRow(values, row{}))
	return config
}

func (e *environment) addToInventory(recording string, c *result.Case) {
	if e.inventories[recording] == nil {
		e.inventories[recording] = inventory{}
	}
	e.inventories[recording][c.Key()] = entryOf(c)
}
