// Package baseline reads and writes the CSVs of one class: a file for each
// family, and environment.csv. docs/formats.md describes them.
//
// A class is a kind of machine, and has a folder of its own. A family's file has a row for
// each case. A recording is a configuration under which samples were measured: it has a row
// in environment.csv, and the cases' rows refer to it by name. Load reads a folder, and
// Update changes one.
package baseline

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

const (
	// Format is the version that this release writes, and the newest that it reads.
	Format          = 1
	environmentFile = "environment.csv"

	// These stand beside the classes' folders, so no class may have their names.
	publishedFolder = "published"
	policyFile      = "policy.toml"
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
	if strings.EqualFold(class, publishedFolder) {
		return fmt.Errorf("class %q: that folder has other people's tables, and is no machine's baseline", class)
	}
	if strings.EqualFold(class, policyFile) {
		return fmt.Errorf("class %q: that is the name of the policy's file; choose another", class)
	}
	return nil
}

// Load reads the baseline in a class's folder. Each sample has the configuration of
// its recording.
func Load(folder string) (*result.Set, error) {
	if strings.EqualFold(filepath.Base(folder), publishedFolder) {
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
	file := filepath.Base(path)
	t := s.families[file]
	if t == nil {
		return nil, fmt.Errorf("%s is not one of its baseline's families", path)
	}
	rows := map[result.ID]bool{}
	for _, r := range t.rows {
		rows[idOf(t, r)] = true
	}
	set := s.set.Filter(func(c *result.Case) bool { return rows[c.ID] })
	set.Lost = slices.DeleteFunc(slices.Clone(set.Lost), func(row result.LostRow) bool { return row.File != file })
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
