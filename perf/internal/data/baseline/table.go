package baseline

import (
	"encoding/csv"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

// A table is a CSV file that remembers its text, so that rows which do not
// change are written back byte for byte.
type table struct {
	path   string
	comma  rune
	crlf   bool
	header row
	rows   []row
	footer string
	// unfinished says that the file did not end in a newline.
	unfinished bool
}

type row struct {
	tables.Row        // one that is new has only its cells
	above      string // a title, comments or empty rows
	text       string // with its line ending
}

func newTable(path string, header []string) *table {
	t := &table{path: path, comma: ','}
	t.header = t.encode(header, row{})
	return t
}

// readTable reads a file that has at least one row, in any form that package
// tables reads. One that is not CSV becomes that when it is written.
func readTable(path, text string, columns tables.Columns) (*table, error) {
	read, err := tables.Format{Sections: []tables.Columns{columns}, LongLines: true}.Read(strings.NewReader(text), path)
	if err != nil {
		return nil, err
	}
	h := read.Headers[0]
	if err := checkHeaders(path, read); err != nil {
		return nil, err
	}
	t := &table{path: path, comma: h.Delimiter()}
	next := 1
	take := func(r tables.Row) row {
		one := row{r, read.Source(next, r.Line), read.Source(r.Line, r.Next)}
		if next, t.unfinished = r.Next, strings.TrimRight(one.text, "\r\n") == one.text; t.unfinished {
			one.text += "\n"
		}
		return one
	}
	t.header = take(tables.Row{Line: h.Line, Next: h.Line + 1, Header: h, Cells: h.Names})
	for _, r := range read.Rows {
		t.rows = append(t.rows, take(r))
	}
	t.footer, t.crlf = read.Source(next, math.MaxInt), strings.HasSuffix(t.header.text, "\r\n")
	if strings.HasPrefix(text, "\ufeff") { // by which a spreadsheet knows UTF-8
		t.header.above = "\ufeff" + t.header.above
	}
	if t.comma == 0 {
		t.comma, t.footer = ',', ""
		t.header = t.encode(h.Names, row{Row: t.header.Row})
		for i, r := range t.rows {
			t.rows[i] = t.encode(r.Cells, row{Row: r.Row})
		}
	}
	return t, nil
}

// checkHeaders leaves nothing that a row written under the first would not fit.
func checkHeaders(path string, read *tables.Table) error {
	h := read.Headers[0]
	for i, name := range h.Names {
		if name != "" && slices.Index(h.Names, name) != i {
			return fmt.Errorf("%s:%d: two columns are named %s", path, h.Line, name)
		}
	}
	for _, later := range read.Headers[1:] {
		if !slices.Equal(later.Names, h.Names) || later.Delimiter() != h.Delimiter() {
			return fmt.Errorf("%s:%d: a second header that is unlike the first; a baseline's file has one table", path, later.Line)
		}
	}
	if len(read.Rows) == 0 {
		return fmt.Errorf("%s:%d: the file has a header and no rows; restore it, or delete it", path, h.Line)
	}
	return nil
}

// get returns a row's field, or nothing if there is no such column.
func (t *table) get(r row, column string) string {
	if i := slices.Index(t.header.Cells, column); i >= 0 && i < len(r.Cells) {
		return r.Cells[i]
	}
	return ""
}

// newRow lays values out under the header. Columns that it does not name keep
// what they have in old, which may be the zero row.
func (t *table) newRow(values map[string]string, old row) row {
	width := len(t.header.Cells)
	if len(t.rows) > 0 { // whose delimiters at the end need not be the header's
		width = len(t.rows[0].Cells)
	}
	fields := make([]string, width)
	copy(fields, old.Cells)
	for i, column := range t.header.Cells {
		if value, ok := values[column]; ok {
			if fields[i] = value; t.header.Header != nil && slices.Contains(numberColumns, column) {
				fields[i] = t.header.Header.Spell(value)
			}
		}
	}
	return t.encode(fields, old)
}

// widen adds columns to every row.
func (t *table) widen(columns []string) {
	t.header = t.encode(slices.Concat(t.header.Cells, columns), t.header)
	for i, r := range t.rows {
		fields := make([]string, len(t.header.Cells))
		copy(fields, r.Cells)
		t.rows[i] = t.encode(fields, r)
	}
}

// encode puts fields in the place of a row.
func (t *table) encode(fields []string, in row) row {
	var text strings.Builder
	w := csv.NewWriter(&text)
	w.Comma, w.UseCRLF = t.comma, t.crlf
	_ = w.WriteAll([][]string{tables.Guard(fields)}) // a Builder cannot fail
	in.Cells, in.text = fields, text.String()
	return in
}

// text is the whole file, or empty if it has no rows.
func (t *table) text() string {
	if len(t.rows) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString(t.header.above + t.header.text)
	for _, r := range t.rows {
		text.WriteString(r.above)
		text.WriteString(r.text)
	}
	return text.String() + t.footer
}
