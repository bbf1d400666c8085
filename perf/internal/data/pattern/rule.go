package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/casename"
)

// A Rule is the pattern of a policy's rule. It is written as a Pattern is, but each level
// has to match a whole part of the name, or the whole value of a key=value. So n=1024
// does not match n=10240. The zero value matches every name.
type Rule struct {
	text         string
	alternatives [][]level
	exactName    string // if Among has set it, the rule matches this name alone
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

func (l level) matches(part string) bool { return l.re == nil || l.re.MatchString(part) }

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
	if strings.HasPrefix(text, "^") || strings.HasSuffix(text, "$") { // the author has chosen the anchors
		return level{text, re}, nil
	}
	optionalPrefix := `[^=]*=` // the key of a key=value
	if isFamily {
		optionalPrefix = "Benchmark"
	}
	re, err = regexp.Compile("^(?:" + optionalPrefix + ")?(?:" + text + ")$")
	return level{text, re}, err
}

func (r Rule) String() string { return r.text }

// Among returns the rule as it applies to cases with these names. Users paste a name from
// a report or from go test into a rule, so a pattern that is one of the names means that
// case alone.
func (r Rule) Among(names []string) Rule {
	pasted := strings.TrimPrefix(r.text, "Benchmark")
	unsuffixed := strings.TrimSuffix(pasted, casename.Name(pasted).NumericSuffix())
	if slices.Contains(names, pasted) {
		r.exactName = pasted
	} else if slices.Contains(names, unsuffixed) {
		r.exactName = unsuffixed
	}
	return r
}

// Match reports whether the rule is for a benchmark, which is named without "Benchmark".
func (r Rule) Match(name string) bool {
	if r.exactName != "" {
		return name == r.exactName
	}
	if r.text == "" {
		return true
	}
	parts := levelsOf(name)
	return slices.ContainsFunc(r.alternatives, func(levels []level) bool {
		for i, l := range levels {
			if i >= len(parts) || !l.matches(parts[i]) {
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
		if !slices.ContainsFunc(r.alternatives, func(wide []level) bool { return alternativeCovers(wide, narrow) }) {
			return false
		}
	}
	return true
}

func alternativeCovers(wide, narrow []level) bool {
	if len(wide) > len(narrow) {
		return false
	}
	for i, l := range wide {
		if !l.covers(narrow[i]) {
			return false
		}
	}
	return true
}

func (l level) covers(narrow level) bool {
	if l.re == nil || l.text == narrow.text {
		return true
	}
	// Two regular expressions can be compared further only if the narrow one is plain text.
	isLiteral := narrow.text != "" && regexp.QuoteMeta(narrow.text) == narrow.text
	if !isLiteral {
		return false
	}
	_, value, _ := strings.Cut(l.text, "=")
	return value == narrow.text || l.re.MatchString(narrow.text)
}
