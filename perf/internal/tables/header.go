package tables

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A header says how to read the rows under it.
type header struct {
	layout
	file  string
	index map[string]int // by the caller's name for the column
	width int            // the cells that a row must have
	named int            // the width without trailing columns that have no name
	rows  int
	marks marks
}

// columns are what the caller asked for.
type columns struct {
	file     string
	required []string
	byKey    map[string]string
}

func newColumns(file string, required, optional []string) columns {
	c := columns{file, required, map[string]string{}}
	for _, name := range slices.Concat(required, optional) {
		c.byKey[key(name)] = name
	}
	return c
}

// key makes "Latency (µs)" the same as "latency_us".
func key(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == 'µ' || r == 'μ':
			return 'u'
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// parse returns nil if the line is not a header with every required column.
func (c columns) parse(line string) (*header, error) {
	if !strings.Contains(key(line), key(c.required[0])) {
		return nil, nil
	}
	line = strings.TrimLeft(line, "# ")
	for _, l := range layouts {
		cells, err := l.split(line)
		if err != nil || len(c.missing(cells)) > 0 {
			continue
		}
		h := &header{layout: l, file: c.file, index: map[string]int{}, width: len(cells), named: filled(cells)}
		for i, cell := range cells {
			if name, wanted := c.byKey[key(cell)]; wanted {
				if _, twice := h.index[name]; twice {
					return nil, fmt.Errorf("the header has two columns named %s; remove one", name)
				}
				h.index[name] = i
			}
		}
		return h, nil
	}
	return nil, nil
}

// filled counts the cells up to the last that is not empty.
func filled(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}

func (c columns) missing(cells []string) []string {
	missing := slices.Clone(c.required)
	for _, cell := range cells {
		if i := slices.Index(missing, c.byKey[key(cell)]); i >= 0 {
			missing = slices.Delete(missing, i, i+1)
		}
	}
	return missing
}

// notFound blames the line near the top that is most like the header.
func (c columns) notFound(lines []string) error {
	nearest, lacks := 0, c.required
	for i, line := range lines[:min(len(lines), 200)] {
		for _, l := range layouts {
			if cells, err := l.split(line); err == nil && len(c.missing(cells)) < len(lacks) {
				nearest, lacks = i+1, c.missing(cells)
			}
		}
	}
	if 2*len(lacks) > len(c.required) {
		return fmt.Errorf("%s: found no header with the columns %s", c.file, strings.Join(c.required, ", "))
	}
	return errorAt(c.file, nearest, fmt.Errorf("the header lacks %s", strings.Join(lacks, ", ")))
}

// fit checks a row's width. Delimiters at the ends of the rows need not match
// the header's, so long as all rows agree.
func (h *header) fit(cells []string) error {
	if h.rows == 0 && len(cells) >= h.named && filled(cells) <= h.width {
		h.width = len(cells)
	}
	switch {
	case len(cells) < h.width:
		return fmt.Errorf("the row has only %d of %d cells; it may be cut off", len(cells), h.width)
	case len(cells) > h.width:
		return fmt.Errorf("the row has %d cells, not %d; split joined rows, and quote a cell that holds the delimiter", len(cells), h.width)
	}
	return nil
}
