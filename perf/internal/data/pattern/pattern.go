// Package pattern selects benchmarks as go test's -bench and -skip do.
package pattern

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/casename"
)

// A Pattern selects benchmarks by name. It has alternatives, separated by |. An alternative
// has a regular expression for each level of a name, separated by /. The zero value is the
// empty pattern.
type Pattern struct {
	text         string
	alternatives [][]*regexp.Regexp
}

// Parse reads a pattern.
func Parse(text string) (Pattern, error) {
	p := Pattern{text: text}
	if text == "" {
		return p, nil
	}
	for _, alternative := range split(text, '|') {
		var levels []*regexp.Regexp
		for _, level := range split(alternative, '/') {
			re, err := regexp.Compile(strings.ReplaceAll(level, " ", "_"))
			if err != nil {
				return Pattern{}, fmt.Errorf("pattern %q: %w", text, err)
			}
			levels = append(levels, re)
		}
		p.alternatives = append(p.alternatives, levels)
	}
	return p, nil
}

// split cuts text at each separator outside brackets and parentheses.
func split(text string, separator byte) []string {
	var parts []string
	start := 0
	var brackets, parentheses int // how many are open
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++ // the next character is escaped
		case c == '[':
			brackets++
		case c == ']':
			brackets = max(brackets-1, 0)
		case brackets > 0: // nothing else is special in a character class
		case c == '(':
			parentheses++
		case c == ')':
			parentheses--
		case c == separator && parentheses == 0:
			parts = append(parts, text[start:i])
			start = i + 1
		}
	}
	return append(parts, text[start:])
}

func (p Pattern) String() string { return p.text }

// Match reports whether the benchmark, named without "Benchmark", is selected.
// The empty pattern selects all.
func (p Pattern) Match(name string) bool {
	if p.text == "" {
		return true
	}
	parts := levelsOf(name)
	return slices.ContainsFunc(p.alternatives, func(levels []*regexp.Regexp) bool {
		for i, re := range levels {
			if i >= len(parts) || !re.MatchString(parts[i]) {
				return false
			}
		}
		return true
	})
}

// MayMatchIn reports whether the pattern can select a benchmark of a family, or the family itself.
func (p Pattern) MayMatchIn(family string) bool {
	return p.text == "" || slices.ContainsFunc(p.alternatives, func(levels []*regexp.Regexp) bool {
		return levels[0].MatchString("Benchmark" + family)
	})
}

// levelsOf splits a name as go test sees it, with "Benchmark" in front.
func levelsOf(name string) []string {
	parts := casename.Name(name).Parts()
	parts[0] = "Benchmark" + parts[0]
	return parts
}
