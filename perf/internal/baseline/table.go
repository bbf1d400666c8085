package baseline

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/result"
)

// A table is a CSV file that remembers its text, so that rows which do not
// change are written back byte for byte.
type table struct {
	path   string
	comma  rune
	header row
	rows   []row
	// unfinished says that the file did not end in a newline.
	unfinished bool
}

type row struct {
	fields []string
	text   string // with its line ending
	line   int
}

func newTable(path string, header []string) *table {
	t := &table{path: path, comma: ','}
	t.header = t.encode(header)
	return t
}

// readTable reads a file that has at least one row, and the required columns in
// any order. It takes the separators that spreadsheets save with.
func readTable(path, text string, required []string) (*table, error) {
	data, err := result.Decode(strings.NewReader(text), path)
	if err != nil {
		return nil, err
	}
	t := &table{path: path, comma: ',', unfinished: !bytes.HasSuffix(data, []byte("\n"))}
	if at := bytes.IndexAny(data, ",;\t"); at >= 0 {
		t.comma = rune(data[at])
	}
	if err := t.parse(data); err != nil {
		return nil, err
	}
	for i, name := range t.header.fields {
		if name != "" && slices.Index(t.header.fields, name) != i {
			return nil, fmt.Errorf("%s:%d: two columns are named %s", path, t.header.line, name)
		}
	}
	for _, name := range required {
		if !slices.Contains(t.header.fields, name) {
			return nil, fmt.Errorf("%s:%d: no column is named %s; this is not a kernelgate baseline", path, max(t.header.line, 1), name)
		}
	}
	if len(t.rows) == 0 {
		return nil, fmt.Errorf("%s:%d: the file has a header and no rows; restore it, or delete it", path, t.header.line)
	}
	return t, nil
}

func (t *table) parse(data []byte) error {
	r := csv.NewReader(bytes.NewReader(data))
	r.Comma, r.FieldsPerRecord = t.comma, -1
	for {
		from := r.InputOffset()
		fields, err := r.Read()
		var syntax *csv.ParseError
		if errors.As(err, &syntax) {
			return fmt.Errorf("%s:%d: %w", t.path, syntax.Line, syntax.Err)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
		next := row{fields: fields, text: string(data[from:r.InputOffset()])}
		next.line, _ = r.FieldPos(0)
		if !strings.HasSuffix(next.text, "\n") {
			next.text += "\n"
		}
		switch {
		case strings.Join(fields, "") == "":
		case t.header.fields == nil:
			t.header = next
		case len(fields) != len(t.header.fields):
			return fmt.Errorf("%s:%d: %d fields under %d columns; the row is cut off or damaged", t.path, next.line, len(fields), len(t.header.fields))
		default:
			t.rows = append(t.rows, next)
		}
	}
}

// get returns a row's field, or nothing if there is no such column.
func (t *table) get(r row, column string) string {
	if i := slices.Index(t.header.fields, column); i >= 0 {
		return r.fields[i]
	}
	return ""
}

// newRow lays values out under the header. Columns that it does not name keep
// what they have in old, which may be the zero row.
func (t *table) newRow(values map[string]string, old row) row {
	fields := make([]string, len(t.header.fields))
	copy(fields, old.fields)
	for i, column := range t.header.fields {
		if value, ok := values[column]; ok {
			fields[i] = value
		}
	}
	return t.encode(fields)
}

func (t *table) encode(fields []string) row {
	var text strings.Builder
	w := csv.NewWriter(&text)
	w.Comma, w.UseCRLF = t.comma, strings.HasSuffix(t.header.text, "\r\n")
	_ = w.WriteAll([][]string{fields}) // a Builder cannot fail
	return row{fields: fields, text: text.String()}
}

// text is the whole file, or empty if it has no rows.
func (t *table) text() string {
	if len(t.rows) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString(t.header.text)
	for _, r := range t.rows {
		text.WriteString(r.text)
	}
	return text.String()
}
