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
	path      string
	delimiter rune
	crlf      bool
	header    row
	rows      []row
	footer    string // the text after the last row
	// lacksNewline says that the last row did not end in a newline.
	lacksNewline bool
}

type row struct {
	tables.Row        // a new row has only its Cells
	above      string // the title, comments or empty rows before it
	text       string // with its line ending
}

func newTable(path string, header []string) *table {
	t := &table{path: path, delimiter: ','}
	t.header = t.encode(header, row{})
	return t
}

// readTable reads a file that has at least one row, in any form that package
// tables reads. A file that is not CSV becomes CSV when it is written.
func readTable(path, text string, columns tables.Columns) (*table, error) {
	format := tables.Format{Sections: []tables.Columns{columns}, LongLines: true}
	parsed, err := format.Read(strings.NewReader(text), path)
	if err != nil {
		return nil, err
	}
	if err := checkHeaders(path, parsed); err != nil {
		return nil, err
	}
	h := parsed.Headers[0]
	t := &table{path: path, delimiter: h.Delimiter()}
	nextLine := 1 // the first whose text no row has yet
	withSource := func(r tables.Row) row {
		source := parsed.Source(r.Line, r.Next)
		t.lacksNewline = strings.TrimRight(source, "\r\n") == source
		if t.lacksNewline {
			source += "\n"
		}
		above := parsed.Source(nextLine, r.Line)
		nextLine = r.Next
		return row{Row: r, above: above, text: source}
	}
	t.header = withSource(tables.Row{Line: h.Line, Next: h.Line + 1, Header: h, Cells: h.Names})
	for _, r := range parsed.Rows {
		t.rows = append(t.rows, withSource(r))
	}
	t.footer = parsed.Source(nextLine, math.MaxInt)
	t.crlf = strings.HasSuffix(t.header.text, "\r\n")
	if strings.HasPrefix(text, "\ufeff") { // a spreadsheet knows UTF-8 by this mark, so it stays
		t.header.above = "\ufeff" + t.header.above
	}
	if t.delimiter == 0 {
		t.convertToCSV()
	}
	return t, nil
}

// convertToCSV rewrites a table that was aligned or pasted, and drops the text around its rows.
func (t *table) convertToCSV() {
	t.delimiter = ','
	t.footer = ""
	t.header = t.encode(t.header.Cells, row{Row: t.header.Row})
	for i, r := range t.rows {
		t.rows[i] = t.encode(r.Cells, row{Row: r.Row})
	}
}

// checkHeaders makes sure that the file is one table with rows. New rows are laid out by the
// first header, and have to be right wherever in the file they go.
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
	if len(t.rows) > 0 { // rows may end in more or fewer delimiters than the header
		width = len(t.rows[0].Cells)
	}
	fields := make([]string, width)
	copy(fields, old.Cells)
	for i, column := range t.header.Cells {
		value, ok := values[column]
		if !ok {
			continue
		}
		if t.header.Header != nil && slices.Contains(numberColumns, column) { // a new file has no Header
			value = t.header.Header.Spell(value)
		}
		fields[i] = value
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

// insertColumn adds an empty column at an index.
func (t *table) insertColumn(at int, name string) {
	t.header = t.encode(slices.Insert(slices.Clone(t.header.Cells), at, name), t.header)
	for i, r := range t.rows {
		t.rows[i] = t.encode(slices.Insert(slices.Clone(r.Cells), at, ""), r)
	}
}

// encode returns r with these fields for its cells, and with their CSV for its text.
func (t *table) encode(fields []string, r row) row {
	var text strings.Builder
	w := csv.NewWriter(&text)
	w.Comma = t.delimiter
	w.UseCRLF = t.crlf
	_ = w.WriteAll([][]string{tables.Guard(fields)}) // a Builder cannot fail
	r.Cells = fields
	r.text = text.String()
	return r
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
