// Package policy reads the margins, bounds, waivers and training step of a baselines folder.
// docs/policy.md describes the file.
package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kernelgate/kernelgate/perf/internal/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/gate"
	"github.com/kernelgate/kernelgate/perf/internal/pattern"
	"github.com/kernelgate/kernelgate/perf/internal/plan"
	"github.com/kernelgate/kernelgate/perf/internal/result"
)

const (
	// File is the policy's name in the baselines folder.
	File = "policy.toml"
	// format is the newest version that this release reads.
	format = 1
)

type (
	document struct {
		Format int      `toml:"format"`
		Bound  any      `toml:"bound"`
		Margin []margin `toml:"margin"`
		Waiver []waiver `toml:"waiver"`
		Step   *step    `toml:"step"`
	}
	selector struct {
		Bench string `toml:"bench"`
		Class string `toml:"class,omitempty"`
	}
	margin struct {
		selector
		Margin any `toml:"margin"`
		Bound  any `toml:"bound,omitempty"`
	}
	waiver struct {
		selector
		Reason  string          `toml:"reason"`
		Ceiling any             `toml:"ceiling"`
		Expires *toml.LocalDate `toml:"expires"`
	}
)

// Load reads a folder's policy. Without one there are no rules. Errors and
// reports call the folder name.
func Load(folder, name string) (gate.Rules, error) {
	source := filepath.Join(name, File)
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

func parse(text []byte, source string) (gate.Rules, error) {
	rules := gate.Rules{Source: source}
	var version struct{ Format int }
	if toml.Unmarshal(text, &version) == nil && version.Format > format {
		return rules, fmt.Errorf("%s has format %d, and this release reads up to %d; use a newer kernelgate", source, version.Format, format)
	}
	var d document
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&d); err != nil {
		return rules, explain(err, text, source)
	}
	for i, m := range d.Margin {
		if err := m.addTo(&rules); err != nil {
			return rules, fmt.Errorf("%s: %w", place(text, source, "margin", i), err)
		}
	}
	if d.Bound != nil { // after those of the rules, since the first that matches counts
		bound, err := slowdown("bound", d.Bound)
		if err != nil {
			return rules, fmt.Errorf("%s: %w", source, err)
		}
		rules.Bounds = append(rules.Bounds, gate.Bound{Bound: bound})
	}
	for i, w := range d.Waiver {
		rule, err := w.rule()
		if rules.Waivers = append(rules.Waivers, rule); err != nil {
			return rules, fmt.Errorf("%s: %w", place(text, source, "waiver", i), err)
		}
	}
	if d.Step != nil {
		w, err := plan.ParseWorkload(d.Step.text())
		if err != nil {
			return rules, fmt.Errorf("%s: [step]: %w", source, err)
		}
		rules.Step = w.String()
	}
	return rules, nil
}

func explain(err error, text []byte, source string) error {
	var unknown *toml.StrictMissingError
	var malformed *toml.DecodeError
	switch {
	case errors.As(err, &unknown):
		first := unknown.Errors[0]
		line, _ := first.Position()
		return fmt.Errorf("%s:%d: unknown key %q; a [[margin]] has bench, class, margin and bound, a [[waiver]] bench, class, reason, ceiling and expires, "+
			"and the [step] dp, hp, pp, microbatches, layers, width, batch, impl, dtype, per_node and memory",
			source, line, strings.Join(first.Key(), "."))
	case errors.As(err, &malformed):
		line, _ := malformed.Position()
		if lines := strings.Split(string(text), "\n"); line <= len(lines) && strings.HasPrefix(lines[line-1], "<<<<<<<") {
			return fmt.Errorf("%s:%d: a merge conflict has not been resolved", source, line)
		}
		return fmt.Errorf("%s:%d: %s", source, line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return fmt.Errorf("%s: %w", source, err)
}

// place names a rule by the line of its heading or, without one, by its number.
func place(text []byte, source, table string, index int) string {
	seen := 0
	for i, line := range strings.Split(string(text), "\n") {
		if strings.HasPrefix(strings.TrimSpace(line), "[["+table+"]]") {
			if seen++; seen > index {
				return fmt.Sprintf("%s:%d", source, i+1)
			}
		}
	}
	return fmt.Sprintf("%s: %s %d", source, table, index+1)
}

func (s selector) rule() (rule gate.Selector, err error) {
	if s.Bench == "" {
		return rule, errors.New(`it needs bench, a pattern as --bench takes it; "." is every case`)
	}
	if rule.Bench, err = pattern.Parse(s.Bench); err == nil && s.Class != "" {
		rule.Class, err = s.Class, baseline.CheckClass(s.Class)
	}
	return rule, err
}

// addTo adds a margin, a bound, or both.
func (m margin) addTo(rules *gate.Rules) error {
	selector, err := m.rule()
	if err != nil {
		return err
	}
	var share float64
	if m.Margin != nil || m.Bound == nil {
		share, err = slowdown("margin", m.Margin)
		if err != nil {
			return err
		}
		rules.Margins = append(rules.Margins, gate.Margin{Selector: selector, Margin: share})
	}
	if m.Bound == nil {
		return nil
	}
	bound, err := slowdown("bound", m.Bound)
	if err != nil {
		return err
	}
	if bound < share {
		return fmt.Errorf("its bound of %s is below its margin of %s", gate.Percent(bound), gate.Percent(share))
	}
	rules.Bounds = append(rules.Bounds, gate.Bound{Selector: selector, Bound: bound})
	return nil
}

func (w waiver) rule() (rule gate.Waiver, err error) {
	if rule.Selector, err = w.selector.rule(); err != nil {
		return rule, err
	}
	if rule.Reason = result.OneLine(w.Reason); rule.Reason == "" {
		return rule, errors.New("a waiver needs a reason")
	}
	if w.Expires == nil {
		return rule, errors.New("a waiver needs its last day, as in expires = 2030-01-31")
	}
	rule.Expires = w.Expires.AsTime(time.UTC)
	rule.Ceiling, err = slowdown("ceiling", w.Ceiling)
	return rule, err
}

func slowdown(key string, value any) (float64, error) {
	if value == nil {
		return 0, fmt.Errorf(`it needs a %s, as in %[1]s = "10%%"`, key)
	}
	share, err := ParseSlowdown(fmt.Sprint(value))
	if err != nil {
		return 0, fmt.Errorf("%s is %q: %w", key, fmt.Sprint(value), err)
	}
	return share, nil
}

// ParseSlowdown reads 5% or 0.05. It refuses a plain 5, which may mean either.
func ParseSlowdown(text string) (float64, error) {
	digits, percent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	switch {
	case err != nil || !(share >= 0) || math.IsInf(share, 0):
		return 0, errors.New("expected a slowdown such as 5% or 0.05")
	case percent:
		return share / 100, nil
	case share >= 1:
		return 0, fmt.Errorf("write %s%% or %g%%", digits, 100*share)
	}
	return share, nil
}

// Text is what a policy file says to set the margins.
func Text(margins []gate.Margin) (string, error) {
	var d struct {
		Margin []margin `toml:"margin"`
	}
	for _, m := range margins {
		d.Margin = append(d.Margin, margin{selector: selector{m.Bench.String(), m.Class}, Margin: gate.Percent(m.Margin)})
	}
	text, err := toml.Marshal(d)
	return string(text), err
}
