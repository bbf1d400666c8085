// Package tables reads tables as people save and paste them: CSV in any of a
// spreadsheet's dialects, aligned columns, Markdown, or a copy of a web page.
//
// It passes over what is plainly not a row, such as a title, a comment or a
// page's footer. Whatever may be a damaged row is an error, "name:line: cause".
package tables

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/result"
)

const (
	maxFile = 256 << 20
	maxLine = 1 << 20
)

// A Row is one record. Its cells go by the names that were given to Read.
type Row struct {
	Line   int // where it starts, from 1
	header *header
	cells  []string
}

// Text returns a cell without the space around it, or "" if the table lacks
// the column.
func (r Row) Text(column string) string {
	if i, ok := r.header.index[column]; ok {
		return r.cells[i]
	}
	return ""
}

// Errorf returns an error that starts with the row's file and line.
func (r Row) Errorf(format string, args ...any) error {
	return errorAt(r.header.file, r.Line, fmt.Errorf(format, args...))
}

func errorAt(name string, line int, err error) error {
	return fmt.Errorf("%s:%d: %w", name, line, err)
}

// Read returns the rows under every header that has the required columns, of
// which there must be at least one. Names match whatever their case, spacing
// and punctuation, and other columns are ignored. A header alone gives no rows
// and no error. A file may have 256 MiB, and a line 1 MiB.
func Read(r io.Reader, name string, required, optional []string) ([]Row, error) {
	lines, err := readLines(r, name)
	if err != nil {
		return nil, err
	}
	s := scanner{columns: newColumns(name, required, optional), lines: lines}
	if err := s.scan(); err != nil {
		return nil, err
	}
	return s.rows, nil
}

// readLines ends with an empty line if the file ends with a newline.
func readLines(r io.Reader, name string) ([]string, error) {
	limited := &io.LimitedReader{R: r, N: maxFile + 1}
	data, err := result.Decode(limited, name)
	if limited.N == 0 {
		return nil, fmt.Errorf("%s: the file is larger than %d MiB", name, maxFile>>20)
	}
	if err != nil {
		return nil, err
	}
	// Concatenated files have byte-order marks in the middle.
	tidy := strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\ufeff", "")
	lines := strings.Split(tidy.Replace(string(data)), "\n")
	for i, line := range lines {
		if len(line) > maxLine {
			return nil, errorAt(name, i+1, errors.New("the line is longer than 1 MiB"))
		}
	}
	return lines, nil
}
