package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Rule is the pattern of a policy's rule. It is written as a Pattern is, but each level
// has to match a whole part of the name, or the whole value of a key=value. So n=1024
// does not match n=10240. The zero value matches every name.
type Rule struct {
	text         string
	alternatives [][]level
	name         string // of the one case that it matches, after Among
}

// A level matches one part of a name.
type level struct {
	text string
	re   *regexp.Regexp // nil if it matches any part
}

// ParseRule reads a rule's pattern, and refuses one that matches more than it seems to.
func ParseRule(text string) (Rule, error) {
	r := Rule{text: text}
	for _, alternative := range split(text, '|') {
		if strings.Trim(alternative, "/") == "" {
			return Rule{}, errors.New(`an empty alternative would match every case; remove the |, or write "." if that is meant`)
		}
		var levels []level
		for i, part := range split(alternative, '/') {
			l, err := parseLevel(part, i == 0)
			if err != nil {
				return Rule{}, err
			}
			levels = append(levels, l)
		}
		r.alternatives = append(r.alternatives, levels)
	}
	return r, nil
}

func parseLevel(text string, isFamily bool) (level, error) {
	if text != strings.TrimSpace(text) {
		return level{}, fmt.Errorf("no name has a space around %q; remove it", strings.TrimSpace(text))
	}
	text = strings.ReplaceAll(text, " ", "_") // as go test spells names
	if slices.Contains([]string{"", ".", ".*", ".+"}, text) {
		return level{}, nil
	}
	re, err := regexp.Compile(text)
	if err != nil {
		return level{}, err
	}
	if strings.HasPrefix(text, "^") || strings.HasSuffix(text, "$") { // the author has chosen
		return level{text, re}, nil
	}
	optional := `[^=]*=`
	if isFamily {
		optional = "Benchmark"
	}
	re, err = regexp.Compile("^(?:" + optional + ")?(?:" + text + ")$")
	return level{text, re}, err
}

func (r Rule) String() string { return r.text }

// Among returns the rule as it applies where there are cases of these names. A pattern
// that is one of the names, as a report or go test prints it, means that case alone.
func (r Rule) Among(names []string) Rule {
	pasted := strings.TrimPrefix(r.text, "Benchmark")
	for _, name := range []string{pasted, procsSuffix.ReplaceAllString(pasted, "")} {
		if slices.Contains(names, name) {
			r.name = name
			break
		}
	}
	return r
}

var procsSuffix = regexp.MustCompile(`-\d+$`)

// Match reports whether the rule is for a benchmark, which is named without "Benchmark".
func (r Rule) Match(name string) bool {
	if r.name != "" {
		return name == r.name
	}
	parts := strings.Split("Benchmark"+name, "/")
	return r.text == "" || slices.ContainsFunc(r.alternatives, func(levels []level) bool {
		for i, l := range levels {
			if i >= len(parts) || l.re != nil && !l.re.MatchString(parts[i]) {
				return false
			}
		}
		return true
	})
}

// MatchesInPart reports whether the rule's text would select one of the names as a Pattern.
func (r Rule) MatchesInPart(names []string) bool {
	p, err := Parse(r.text)
	return err == nil && slices.ContainsFunc(names, p.Match)
}

// Covers reports whether r matches every name that other does, as far as their texts show.
func (r Rule) Covers(other Rule) bool {
	for _, narrow := range other.alternatives {
		if !slices.ContainsFunc(r.alternatives, func(wide []level) bool { return covers(wide, narrow) }) {
			return false
		}
	}
	return true
}

func covers(wide, narrow []level) bool {
	if len(wide) > len(narrow) {
		return false
	}
	for i, l := range wide {
		word := narrow[i].text
		isWord := word != "" && regexp.QuoteMeta(word) == word
		_, value, _ := strings.Cut(l.text, "=")
		if l.re != nil && l.text != word && (!isWord || value != word && !l.re.MatchString(word)) {
			return false
		}
	}
	return true
}
