// Package pattern selects benchmarks as go test's -bench and -skip do.
package pattern

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Pattern is alternatives, separated by |, of regular expressions, one for
// each level of a name and separated by /. The zero value is the empty pattern.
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
	start, brackets, parentheses := 0, 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '[':
			brackets++
		case c == ']':
			brackets = max(brackets-1, 0)
		case brackets > 0:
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
	parts := strings.Split("Benchmark"+name, "/")
	return p.text == "" || slices.ContainsFunc(p.alternatives, func(levels []*regexp.Regexp) bool {
		for i, re := range levels {
			if i >= len(parts) || !re.MatchString(parts[i]) {
				return false
			}
		}
		return true
	})
}
