// Package baseline reads and writes the CSVs of one class: a file for each
// family, and environment.csv. docs/formats.md describes them.
package baseline

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

const (
	// Format is the version that this release writes, and the newest that it reads.
	Format          = 1
	environmentFile = "environment.csv"
	published       = "published"   // a folder beside the classes
	policyFile      = "policy.toml" // and a file
)

// ErrAbsent is wrapped when a folder holds no baseline. A damaged one gives
// another error.
var ErrAbsent = errors.New("no baseline")

var className = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]{0,127}$`)

// CheckClass refuses a class that is no plain folder name.
func CheckClass(class string) error {
	if !className.MatchString(class) {
		return fmt.Errorf("class %q: use letters, digits and . _ + -, starting with a letter or digit", class)
	}
	if strings.EqualFold(class, published) {
		return fmt.Errorf("class %q: that folder has other people's tables, and is no machine's baseline", class)
	}
	if strings.EqualFold(class, policyFile) {
		return fmt.Errorf("class %q: that is the name of the policy's file; choose another", class)
	}
	return nil
}

// A stored is a class's folder as it was read.
type stored struct {
	disk, files files // as snapshot returns them
	environment *environment
	families    map[string]*table // by file name
	set         *result.Set
	// The last configuration that was recorded, and what it became.
	recorded, recording result.Config
}

// Load reads the baseline in a class's folder. Every sample's configuration has
// its recording's.
func Load(folder string) (*result.Set, error) {
	if strings.EqualFold(filepath.Base(folder), published) {
		return nil, fmt.Errorf("%s is no baseline; name one of its tables", folder)
	}
	s, err := read(folder)
	if err != nil {
		return nil, err
	}
	if len(s.set.Cases)+len(s.set.Lost) == 0 {
		return nil, fmt.Errorf("%w in %s", ErrAbsent, folder)
	}
	return s.set, nil
}

// IsClass reports whether a folder holds a baseline, sound or not.
func IsClass(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, environmentFile))
	return err == nil
}

// IsFamily reports whether path is a CSV file beside an environment.csv.
func IsFamily(path string) bool {
	return IsClass(filepath.Dir(path)) && strings.EqualFold(filepath.Ext(path), ".csv")
}

// LoadFamily reads the rows of one file of a baseline.
func LoadFamily(path string) (*result.Set, error) {
	s, err := read(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	t := s.families[filepath.Base(path)]
	if t == nil {
		return nil, fmt.Errorf("%s is not one of its baseline's families", path)
	}
	rows := map[result.ID]bool{}
	for _, r := range t.rows {
		rows[idOf(t, r)] = true
	}
	set := s.set.Filter(func(c *result.Case) bool { return rows[c.ID] })
	set.Lost = slices.DeleteFunc(slices.Clone(set.Lost), func(row result.LostRow) bool { return row.File != filepath.Base(path) })
	return set, nil
}

// Classes lists the folders below root that hold a baseline.
func Classes(root string) []string {
	var classes []string
	entries, _ := os.ReadDir(root) // an unreadable root has none
	for _, e := range entries {
		if IsClass(filepath.Join(root, e.Name())) && CheckClass(e.Name()) == nil {
			classes = append(classes, e.Name())
		}
	}
	return classes
}

func read(folder string) (*stored, error) {
	disk, whole, err := snapshot(folder)
	if err != nil {
		return nil, err
	}
	return parse(folder, disk, whole)
}

func parse(folder string, disk, whole files) (s *stored, err error) {
	s = &stored{disk: disk, files: whole, environment: newEnvironment(nil), families: map[string]*table{}, set: &result.Set{Better: map[string]string{}}}
	if len(s.files) == 0 {
		return s, nil
	}
	// First, so that a newer format is refused before its rows are misread.
	if s.environment, err = readEnvironment(folder, s.files); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		if name == environmentFile {
			continue
		}
		t, err := readTable(filepath.Join(folder, name), s.files[name], tables.Columns{Required: columns, Optional: []string{telemetryColumn}})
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
	s.set.Lost = s.environment.lost(s.set)
	return s, nil
}

var notInFileName = regexp.MustCompile(`[^a-z0-9_-]`)

// FileOf names the file in which a new case is stored.
func FileOf(id result.ID) string {
	stem := notInFileName.ReplaceAllString(strings.ToLower(id.Family()), "_")
	name := stem[:min(len(stem), 100)] + ".csv"
	if name == environmentFile || stem == "" {
		return "_" + name
	}
	return name
}
