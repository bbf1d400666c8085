package tables

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"
)

// unsafeStarts are the characters that a cell of text must not start with. A spreadsheet
// runs a cell that starts with =, +, - or @, also after white space. Our own reader takes
// # for a comment and ` for a Markdown fence.
const unsafeStarts = "=+-@ \t\r\n#`"

func startsUnsafely(cell string) bool {
	cell = strings.TrimLeft(cell, "'")
	return cell != "" && strings.IndexByte(unsafeStarts, cell[0]) >= 0
}

// Guard returns the cells as they are to be written. Text that a spreadsheet would
// take for a formula gets an apostrophe in front, which reading takes off again.
func Guard(cells []string) []string {
	guarded := make([]string, len(cells))
	for i, cell := range cells {
		guarded[i] = cell
		if startsUnsafely(cell) && !isPlain(cell) {
			guarded[i] = "'" + cell
		}
	}
	return guarded
}

func unguard(cell string) string {
	if strings.HasPrefix(cell, "'") && startsUnsafely(cell) {
		return cell[1:]
	}
	return cell
}

// Spell prepares a cell for a new row under this header. A number gets the table's decimal
// mark, or a further 0 if its point could be taken to set off thousands.
func (h *Header) Spell(cell string) string {
	if !isPlain(cell) {
		return cell
	}
	if h.marks == comma {
		return strings.Replace(cell, ".", ",", 1)
	}
	if _, err := h.normalise(cell); err != nil {
		return cell + "0"
	}
	return cell
}

// Write prints plain CSV. It applies Guard to every row.
func Write(w io.Writer, rows [][]string) error {
	out := csv.NewWriter(w)
	for _, row := range rows {
		_ = out.Write(Guard(row)) // out.Error reports it
	}
	out.Flush()
	return out.Error()
}

// Cell formats a number with the fewest digits that keep its value. It is empty for NaN.
func Cell(v float64) string {
	if math.IsNaN(v) {
		return ""
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}
