package tables

import (
	"fmt"
	"strings"
)

// A Header says how to read the rows under it.
type Header struct {
	Line    int
	Section int // an index into the Format's Sections
	// Names are the headings. A column of the Format is spelled as the Format has it, and
	// any other as the file has it.
	Names []string

	layout
	file           string
	index          map[string]int // of each of the Format's columns, by the Format's name for it
	wanted         []int          // those indexes, in order
	width          int            // how many cells a row must have
	named          int            // the width without trailing columns that have no name
	hasLineNumbers bool           // the first column is a web page's line numbers
	rows           int            // how many have been read under this header
	marks          marks          // the decimal marks that those rows are seen to use
}

// Has reports whether the header has one of its section's columns.
func (h *Header) Has(column string) bool {
	_, ok := h.index[column]
	return ok
}

// Delimiter is that of a CSV file, or 0 if the table was aligned or pasted.
func (h *Header) Delimiter() rune {
	if h.framed || h.numbered || h.hasLineNumbers || h.delimiter == ' ' {
		return 0
	}
	return h.delimiter
}

// isOnlyLineNumber reports whether a line is an empty one that a web page has numbered.
func (h *Header) isOnlyLineNumber(line string) bool {
	return (h.numbered || h.hasLineNumbers) && isDigits(strings.TrimFunc(line, isSeparator))
}

// checkWidth checks the number of a row's cells. Rows may end in more or fewer delimiters
// than the header, so long as they all agree: the first row sets the width.
func (h *Header) checkWidth(cells []string) error {
	if h.rows == 0 && len(cells) >= h.named && filledWidth(cells) <= h.width {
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

// filledWidth counts the cells up to the last that is not empty.
func filledWidth(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}
