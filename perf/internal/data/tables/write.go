package tables

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"
)

// A spreadsheet runs a cell that starts with one of the first four, also after
// white space, and the reader takes # and ` for the start of other text.
const active = "=+-@ \t\r\n#`"

func isActive(cell string) bool {
	cell = strings.TrimLeft(cell, "'")
	return cell != "" && strings.IndexByte(active, cell[0]) >= 0
}

// Guard returns the cells as they are to be written. Text that a spreadsheet would
// take for a formula gets an apostrophe in front, which reading takes off again.
func Guard(cells []string) []string {
	guarded := make([]string, len(cells))
	for i, cell := range cells {
		if guarded[i] = cell; isActive(cell) && !isPlain(cell) {
			guarded[i] = "'" + cell
		}
	}
	return guarded
}

func unguard(cell string) string {
	if strings.HasPrefix(cell, "'") && isActive(cell) {
		return cell[1:]
	}
	return cell
}

// Spell returns a cell such that, if it is a number, it reads the same among the
// rows under the header.
func (h *Header) Spell(cell string) string {
	if !isPlain(cell) {
		return cell
	}
	if h.marks == comma {
		return strings.Replace(cell, ".", ",", 1)
	}
	if _, ambiguous := h.plain(cell); ambiguous != nil {
		return cell + "0"
	}
	return cell
}

// Write prints plain CSV, guarded.
func Write(w io.Writer, rows [][]string) error {
	out := csv.NewWriter(w)
	for _, row := range rows {
		_ = out.Write(Guard(row)) // Error has it
	}
	out.Flush()
	return out.Error()
}

// Cell has the fewest digits that keep a number. It is empty for NaN.
func Cell(v float64) string {
	if math.IsNaN(v) {
		return ""
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}
