package tables

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Key reduces text to its letters and digits, in lower case. Headings are compared by
// their keys, which makes "Latency (µs)" the same as "latency_us".
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case 'a' <= r && r <= 'z' || '0' <= r && r <= '9':
			return r
		case r == 'µ' || r == 'μ' || r == 'Μ': // the micro sign, and Greek mu in both cases
			return 'u'
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// A Matcher finds a format's headers.
type Matcher struct {
	Format
	sections []section
}

// A section is one of a format's kinds of header, prepared for matching.
type section struct {
	Columns
	byKey map[string]string // each column's name, by its Key
	// hints are keys of columns, of which every header has at least one. They rule out
	// most lines without splitting them.
	hints []string
}

// Matcher prepares the format for many lines.
func (f Format) Matcher() Matcher {
	m := Matcher{Format: f}
	for _, columns := range f.Sections {
		m.sections = append(m.sections, newSection(columns))
	}
	return m
}

func newSection(c Columns) section {
	s := section{Columns: c, byKey: map[string]string{}}
	for _, name := range slices.Concat(c.Required, c.AnyOf, c.Optional) {
		s.byKey[Key(name)] = name
	}
	for _, name := range c.AnyOf {
		s.hints = append(s.hints, Key(name))
	}
	if c.AnyOf == nil {
		longest := slices.MaxFunc(c.Required, func(a, b string) int { return len(a) - len(b) })
		s.hints = []string{Key(longest)}
	}
	return s
}

// Match reports whether a line, which has the given Key, is one of the headers.
func (m Matcher) Match(line, key string) bool {
	h, err := m.parseHeader(line, key)
	return h != nil || err != nil
}

// parseHeader returns nil if the line is no header. Of the ways to split the line, it
// takes the first that finds the most columns. A header that has a column twice is
// returned together with an error.
func (m Matcher) parseHeader(line, key string) (best *Header, err error) {
	if len(line) > maxLine {
		return nil, nil
	}
	for number, s := range m.sections {
		if !slices.ContainsFunc(s.hints, func(hint string) bool { return strings.Contains(key, hint) }) {
			continue
		}
		for _, l := range layouts {
			if l.delimiter == ' ' && best != nil && (best.delimiter == ',' || best.delimiter == ';') {
				continue // the words of a CSV's headings are not columns
			}
			cells, splitErr := l.split(strings.TrimLeft(line, "# "))
			if splitErr != nil || len(s.missing(cells)) > 0 {
				continue
			}
			h, duplicateErr := s.newHeader(l, cells)
			if best == nil || len(h.index) > len(best.index) {
				h.Section = number
				best = h
				err = duplicateErr
			}
		}
	}
	return best, err
}

// newHeader always returns a header. The error says that a column occurs twice.
func (s section) newHeader(l layout, cells []string) (h *Header, err error) {
	h = &Header{
		Names:          cells,
		layout:         l,
		index:          map[string]int{},
		width:          len(cells),
		named:          filledWidth(cells),
		hasLineNumbers: isDigits(cells[0]),
	}
	if s.Caption != "" && Key(cells[h.named-1]) == Key(s.Caption) {
		h.named--
	}
	for i, cell := range cells {
		name, wanted := s.byKey[Key(cell)]
		if !wanted {
			continue
		}
		if h.Has(name) {
			err = fmt.Errorf("the header has two columns named %s; remove one", name)
		}
		h.Names[i] = name
		h.index[name] = i
		h.wanted = append(h.wanted, i)
	}
	return h, err
}

// missing lists the columns that the cells lack to be this section's header.
func (s section) missing(cells []string) []string {
	missing := slices.Clone(s.Required)
	needsAnyOf := s.AnyOf != nil
	for _, cell := range cells {
		name := s.byKey[Key(cell)]
		if i := slices.Index(missing, name); i >= 0 {
			missing = slices.Delete(missing, i, i+1)
		}
		if slices.Contains(s.AnyOf, name) {
			needsAnyOf = false
		}
	}
	if needsAnyOf {
		missing = append(missing, "one such as "+s.AnyOf[0])
	}
	return missing
}

// needed lists the columns that every header of the section has.
func (s section) needed() []string { return s.missing(nil) }

// nearMiss returns the columns that a line lacks to be a header, provided that it has at
// least half of those needed. Otherwise it returns nil.
func (m Matcher) nearMiss(line string) (lacks []string) {
	for _, l := range layouts {
		cells, err := l.split(line)
		if err != nil {
			continue
		}
		for _, s := range m.sections {
			missing := s.missing(cells)
			hasHalf := 2*len(missing) <= len(s.needed())
			if hasHalf && (lacks == nil || len(missing) < len(lacks)) {
				lacks = missing
			}
		}
	}
	return lacks
}

// noHeaderError is the error for a file without a header. It names the line near the top
// that is most like one.
func (m Matcher) noHeaderError(file string, lines []string) error {
	const (
		linesTried = 200
		bytesTried = 16 << 10 // of each line
	)
	var nearest int
	var lacks []string
	for i, line := range lines[:min(len(lines), linesTried)] {
		start := line[:min(len(line), bytesTried)]
		missing := m.nearMiss(withoutEnding(start))
		if missing != nil && (lacks == nil || len(missing) < len(lacks)) {
			nearest = i + 1
			lacks = missing
		}
	}
	if lacks == nil {
		return fmt.Errorf("%s: found no header with the columns %s", file, strings.Join(m.sections[0].needed(), ", "))
	}
	return errorAt(file, nearest, headerLacks(lacks))
}

func headerLacks(columns []string) error {
	return fmt.Errorf("the header lacks %s", strings.Join(columns, ", "))
}
