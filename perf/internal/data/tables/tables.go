// Package tables reads tables as people save and paste them: CSV in any of a
// spreadsheet's dialects, aligned columns, Markdown, or a copy of a web page.
//
// It passes over what is plainly not a row, such as a title, a comment or a
// page's footer. Whatever may be a damaged row is an error, "name:line: cause".
package tables

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

const (
	maxFile = 256 << 20
	maxLine = 1 << 20
)

// Columns say what a header has. Names match whatever their case, spacing and
// punctuation, and other columns are ignored.
type Columns struct {
	Required []string
	AnyOf    []string // if there are any, it has at least one
	Optional []string
	Caption  string // a last heading that may have no cells under it
}

// A Format says what a file holds.
type Format struct {
	Sections []Columns // the headers that it may have, in any order and number
	Titles   []string  // lines that may stand between sections
	// Log says that its writer is stopped by a signal, so that a last row which is
	// cut off gets a warning, not an error.
	Log bool
	// LongLines lifts the limit on a line.
	LongLines bool
}

// A Table is what a file was found to hold.
type Table struct {
	Headers  []*Header
	Rows     []Row
	Warnings []string // each starts with the file and line
	lines    []string
}

// Source returns the text of the lines from one number up to, but without,
// another. The file ends before any number that is too large.
func (t *Table) Source(from, to int) string {
	return strings.Join(t.lines[min(from-1, len(t.lines)):min(to-1, len(t.lines))], "")
}

// A Row is one record. Its cells go by the names in its Columns.
type Row struct {
	Line, Next int // where it starts, from 1, and the line after it
	Header     *Header
	Cells      []string // all of them, without the space around them
}

// Text returns a cell, or "" if the table lacks the column.
func (r Row) Text(column string) string {
	if i, ok := r.Header.index[column]; ok {
		return r.Cells[i]
	}
	return ""
}

// OtherNumbers names the columns that the format lacks and in which the row has a number.
func (r Row) OtherNumbers() (names []string) {
	for i, name := range r.Header.Names[:min(r.Header.named, len(r.Cells))] {
		if !r.Header.Has(name) && name != "" && !isDigits(name) && isNumber(r.Cells[i]) {
			names = append(names, name)
		}
	}
	return names
}

// Errorf returns an error that starts with the row's file and line.
func (r Row) Errorf(format string, args ...any) error {
	return errorAt(r.Header.file, r.Line, fmt.Errorf(format, args...))
}

func errorAt(name string, line int, err error) error {
	return fmt.Errorf("%s:%d: %w", name, line, err)
}

// Read returns the rows of a format that has one kind of header.
func Read(r io.Reader, name string, required, optional []string) ([]Row, error) {
	t, err := Format{Sections: []Columns{{Required: required, Optional: optional}}}.Read(r, name)
	if err != nil {
		return nil, err
	}
	return t.Rows, nil
}

// Read returns the rows under each of the format's headers, of which there must
// be at least one. A header alone gives no rows and no error. A file may have
// 256 MiB, and a line 1 MiB.
func (f Format) Read(r io.Reader, name string) (*Table, error) {
	lines, err := f.readLines(r, name)
	if err != nil {
		return nil, err
	}
	s := scanner{Matcher: f.Matcher(), Table: Table{lines: lines}, file: name}
	if err := s.scan(); err != nil {
		return nil, err
	}
	return &s.Table, nil
}

// readLines keeps their endings.
func (f Format) readLines(r io.Reader, name string) (lines []string, err error) {
	limited := &io.LimitedReader{R: r, N: maxFile + 1}
	data, err := result.Decode(limited, name)
	if limited.N == 0 {
		return nil, fmt.Errorf("%s: the file is larger than %d MiB", name, maxFile>>20)
	}
	if err != nil {
		return nil, err
	}
	for text := string(data); text != ""; {
		n, _, _ := result.ScanLines(data, true) // it has no errors
		if n > maxLine && !f.LongLines {
			return nil, errorAt(name, len(lines)+1, errors.New("the line is longer than 1 MiB"))
		}
		// Concatenated files have byte-order marks in the middle.
		lines = append(lines, cmp.Or(strings.ReplaceAll(text[:n], "\ufeff", ""), " "))
		text, data = text[n:], data[n:]
	}
	return lines, nil
}

func withoutEnding(line string) string { return strings.TrimRight(line, "\r\n") }
