package baseline

import (
	"crypto/sha256"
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

// The columns that are not configuration lines, then those that come first.
const (
	formatColumn    = "format"
	recordingColumn = "recording"
	inventoryColumn = "recorded-cases"
)

var leadingColumns = []string{formatColumn, recordingColumn, "date", "commit", "host", "driver"}

// An environment is the recordings that rows refer to.
type environment struct {
	table   *table                   // nil until there is a file
	configs map[string]result.Config // by recording; each has its own name too
	// inventories is by recording too. Those of the first release have none.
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
		Required: []string{formatColumn, recordingColumn}, Optional: slices.Concat(result.GPUSettings, []string{result.DeviceID, result.ImportedFrom, inventoryColumn}),
	})
	if err != nil {
		return nil, err
	}
	for i, name := range t.header.Cells { // as a configuration line spells it
		t.header.Cells[i] = strings.Join(strings.Fields(strings.ToLower(name)), "-")
	}
	e := newEnvironment(t)
	for _, r := range t.rows {
		version, err := r.Int(formatColumn)
		name := t.get(r, recordingColumn)
		switch {
		case err != nil || version < 1:
			return nil, fmt.Errorf("%s:%d: %q is not a format version", path, r.Line, t.get(r, formatColumn))
		case version > Format:
			return nil, fmt.Errorf("%s:%d: format version %d is newer than %d, which this kernelgate reads; upgrade it", path, r.Line, version, Format)
		case name == "" || e.configs[name] != nil:
			return nil, fmt.Errorf("%s:%d: the recording needs a name of its own, not %q", path, r.Line, name)
		}
		config := result.Config{}
		for i, key := range t.header.Cells {
			if key != "" && key != formatColumn && key != inventoryColumn && r.Cells[i] != "" {
				config[key] = r.Cells[i]
			}
		}
		text := t.get(r, inventoryColumn)
		if text != "" {
			if e.inventories[name], err = parseInventory(text); err != nil {
				return nil, fmt.Errorf("%s:%d: %w", path, r.Line, err)
			}
		}
		// Its name is a digest, so a row that lost the end of its last field shows.
		if last := t.rows[len(t.rows)-1]; r.Line == last.Line && t.unfinished && name != digest(config, text != "") {
			return nil, fmt.Errorf("%s:%d: the file is cut off in this row", path, r.Line)
		}
		for key, line := range config {
			config[key] = envvar.Redact(key, line)
		}
		e.configs[name] = config
	}
	return e, nil
}

// digest names a recording. Its inventory can change later, so only having one counts.
func digest(config result.Config, hasInventory bool) string {
	config = maps.Clone(config)
	delete(config, recordingColumn)
	if hasInventory {
		config[inventoryColumn] = ""
	}
	return fmt.Sprintf("r%.4x", sha256.Sum256(fmt.Append(nil, config)))
}

// add returns the recording's configuration, which has its name.
func (e *environment) add(path string, config result.Config) result.Config {
	config = maps.Clone(config)
	maps.DeleteFunc(config, func(key, value string) bool {
		return value == "" || key == "pkg" || key == formatColumn || key == inventoryColumn
	})
	name := digest(config, true)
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

// list adds a case to a recording's inventory.
func (e *environment) list(recording string, c *result.Case) {
	if e.inventories[recording] == nil {
		e.inventories[recording] = inventory{}
	}
	e.inventories[recording][c.Key()] = entryOf(c)
}
