package tables

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A Header says how to read the rows under it.
type Header struct {
	Line    int
	Section int      // indexes the format's
	Names   []string // the caller's for the columns that it asked for, and else the file's
	layout
	file    string
	index   map[string]int // by the caller's name for the column
	wanted  []int          // those columns
	width   int            // the cells that a row must have
	named   int            // the width without trailing columns that have no name
	counted bool           // the first column is a web page's line numbers
	rows    int
	marks   marks
}

// Has reports whether the header has one of its section's columns.
func (h *Header) Has(column string) bool {
	_, ok := h.index[column]
	return ok
}

// Delimiter is that of a CSV file, or 0 if the table was aligned or pasted.
func (h *Header) Delimiter() rune {
	if h.framed || h.numbered || h.counted || h.delimiter == ' ' {
		return 0
	}
	return h.delimiter
}

// Key makes "Latency (µs)" the same as "latency_us".
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case 'a' <= r && r <= 'z' || '0' <= r && r <= '9':
			return r
		case r == 'µ' || r == 'μ' || r == 'Μ':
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

type section struct {
	Columns
	byKey map[string]string
	signs []string // keys, of which a header has at least one
}

// Matcher prepares the format for many lines.
func (f Format) Matcher() Matcher {
	m := Matcher{Format: f}
	for _, c := range f.Sections {
		s := section{Columns: c, byKey: map[string]string{}}
		for _, name := range slices.Concat(c.Required, c.AnyOf, c.Optional) {
			s.byKey[Key(name)] = name
		}
		signs := c.AnyOf
		if signs == nil {
			signs = []string{slices.MaxFunc(c.Required, func(a, b string) int { return len(a) - len(b) })}
		}
		for _, name := range signs {
			s.signs = append(s.signs, Key(name))
		}
		m.sections = append(m.sections, s)
	}
	return m
}

// Match reports whether a line, which has the given Key, is one of the headers.
func (m Matcher) Match(line, key string) bool {
	h, err := m.parse(line, key)
	return h != nil || err != nil
}

// parse returns nil if the line is no header. Of the ways to split it, it takes
// the first that finds the most columns.
func (m Matcher) parse(line, key string) (best *Header, err error) {
	for number, s := range m.sections {
		if len(line) > maxLine || !slices.ContainsFunc(s.signs, func(sign string) bool { return strings.Contains(key, sign) }) {
			continue
		}
		for _, l := range layouts {
			if l.delimiter == ' ' && best != nil && (best.delimiter == ',' || best.delimiter == ';') {
				continue // the words of a CSV's headings are not columns
			}
			cells, unsplit := l.split(strings.TrimLeft(line, "# "))
			if unsplit != nil || len(s.missing(cells)) > 0 {
				continue
			}
			if h, twice := s.header(l, cells); best == nil || len(h.index) > len(best.index) {
				h.Section, best, err = number, h, twice
			}
		}
	}
	return best, err
}

func (s section) header(l layout, cells []string) (h *Header, err error) {
	h = &Header{Names: cells, layout: l, index: map[string]int{}, width: len(cells), named: filled(cells), counted: isDigits(cells[0])}
	if s.Caption != "" && Key(cells[h.named-1]) == Key(s.Caption) {
		h.named--
	}
	for i, cell := range cells {
		if name, wanted := s.byKey[Key(cell)]; wanted {
			if h.Has(name) {
				err = fmt.Errorf("the header has two columns named %s; remove one", name)
			}
			h.Names[i], h.index[name], h.wanted = name, i, append(h.wanted, i)
		}
	}
	return h, err
}

// filled counts the cells up to the last that is not empty.
func filled(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}

func (s section) missing(cells []string) []string {
	missing, chosen := slices.Clone(s.Required), s.AnyOf == nil
	for _, cell := range cells {
		name := s.byKey[Key(cell)]
		if i := slices.Index(missing, name); i >= 0 {
			missing = slices.Delete(missing, i, i+1)
		}
		chosen = chosen || slices.Contains(s.AnyOf, name)
	}
	if !chosen {
		missing = append(missing, "one such as "+s.AnyOf[0])
	}
	return missing
}

// nearly returns what a line lacks to be a header, if it has half of one.
func (m Matcher) nearly(line string) (lacks []string) {
	for _, l := range layouts {
		cells, err := l.split(line)
		for i := 0; err == nil && i < len(m.sections); i++ {
			missing := m.sections[i].missing(cells)
			if 2*len(missing) <= len(m.sections[i].missing(nil)) && (lacks == nil || len(missing) < len(lacks)) {
				lacks = missing
			}
		}
	}
	return lacks
}

// notFound blames the line near the top that is most like a header.
func (m Matcher) notFound(file string, lines []string) error {
	var nearest int
	var lacks []string
	for i, line := range lines[:min(len(lines), 200)] {
		if missing := m.nearly(withoutEnding(line[:min(len(line), 16<<10)])); missing != nil && (lacks == nil || len(missing) < len(lacks)) {
			nearest, lacks = i+1, missing
		}
	}
	if lacks == nil {
		return fmt.Errorf("%s: found no header with the columns %s", file, strings.Join(m.sections[0].missing(nil), ", "))
	}
	return errorAt(file, nearest, fmt.Errorf("the header lacks %s", strings.Join(lacks, ", ")))
}

// fit checks a row's width. Delimiters at the ends of the rows need not match
// the header's, so long as all rows agree.
func (h *Header) fit(cells []string) error {
	if h.rows == 0 && len(cells) >= h.named && filled(cells) <= h.width {
		h.width = len(cells)
	}
	switch {
	case len(cells) < h.width:
		return fmt.Errorf("the row has only %d of %d cells; %w", len(cells), h.width, errShort)
	case len(cells) > h.width:
		return fmt.Errorf("the row has %d cells, not %d; split joined rows, and quote a cell that holds the delimiter", len(cells), h.width)
	}
	return nil
}
