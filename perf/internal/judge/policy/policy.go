// Package policy reads the margins, bounds, waivers and training step of a baselines folder.
// docs/policy.md describes the file.
package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

const (
	// File is the policy's name in the baselines folder.
	File = "policy.toml"
	// format is the newest version that this release reads.
	format = 1
)

// Load reads a folder's policy. Without one there are no rules. Errors and
// reports call the folder name.
func Load(folder, name string) (gate.Rules, error) {
	source := filepath.Join(name, File)
	if stray := strayPolicy(folder); stray != "" {
		return gate.Rules{}, fmt.Errorf("%s would never be read; move its rules to %s", filepath.Join(name, stray), source)
	}
	text, err := os.ReadFile(filepath.Join(folder, File))
	if errors.Is(err, fs.ErrNotExist) {
		if target, notLink := os.Readlink(filepath.Join(folder, File)); notLink == nil {
			return gate.Rules{}, fmt.Errorf("%s is a link to %s, which is absent or outside its folder; put the file itself there", source, target)
		}
		return gate.Rules{}, nil
	}
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return gate.Rules{}, fmt.Errorf("read the policy: %w", err)
	}
	return parse(text, source)
}

// An editor may add an ending of its own.
var likePolicy = regexp.MustCompile(`(?i)^policy\.toml(\.txt)?$`)

// strayPolicy returns a file below the folder that is meant as the policy, and is not. It
// is empty if there is none.
func strayPolicy(folder string) string {
	for _, below := range append([]string{"."}, baseline.Classes(folder)...) {
		entries, _ := os.ReadDir(filepath.Join(folder, below)) // an unreadable folder has none
		for _, entry := range entries {
			path := filepath.Join(below, entry.Name())
			if likePolicy.MatchString(entry.Name()) && path != File {
				return path
			}
		}
	}
	return ""
}

func parse(text []byte, source string) (gate.Rules, error) {
	rules := gate.Rules{Source: source}
	file, err := readTable(text, source)
	if err != nil {
		return rules, err
	}
	if err := checkFormat(file); err != nil {
		return rules, err
	}
	if err := file.only("the file", "format", "bound", "margin", "waiver", "step"); err != nil {
		return rules, err
	}
	if err := addEach(&rules, file, "margin", addMargin); err != nil {
		return rules, err
	}
	if file.has("bound") { // after those of the rules, since the first that matches counts
		bound, err := file.slowdown("bound", ParseSlowdown)
		if err != nil {
			return rules, err
		}
		rules.Bounds = append(rules.Bounds, gate.Bound{Bound: bound})
	}
	if err := addEach(&rules, file, "waiver", addWaiver); err != nil {
		return rules, err
	}
	rules.Step, err = readStep(file)
	return rules, err
}

func checkFormat(file table) error {
	version, ok := file.values["format"].(int64)
	if !ok && file.has("format") {
		return file.errorf("format", "format has to be a whole number, as in format = %d", format)
	}
	if version > format {
		return file.errorf("format", "the file has format %d, and this release reads up to %d; use a newer kernelgate", version, format)
	}
	return nil
}

func addEach(rules *gate.Rules, file table, key string, add func(*gate.Rules, table) error) error {
	tables, err := file.tables(key)
	if err != nil {
		return err
	}
	for _, t := range tables {
		if err := add(rules, t); err != nil {
			return err
		}
	}
	return nil
}

// Text is what a policy file says to set the margins.
func Text(margins []gate.Margin) (string, error) {
	type rule struct {
		Bench  string `toml:"bench"`
		Class  string `toml:"class,omitempty"`
		Margin string `toml:"margin"`
	}
	var rules []rule
	for _, m := range margins {
		rules = append(rules, rule{m.Bench.String(), m.Class, gate.Percent(m.Margin)})
	}
	text, err := toml.Marshal(map[string][]rule{"margin": rules})
	return string(text), err
}
