package tables

import "strings"

// checkEnd judges a last row that has no newline, and so may be cut off inside its last
// cell. It compares that cell with those above it. A row that seems cut off is an error,
// except in a log, where it is left out with a warning.
func (s *scanner) checkEnd() error {
	h := s.header
	if h.framed || h.rows < 2 { // a closing pipe shows by itself that a row is whole
		return nil
	}
	rows := s.Rows[len(s.Rows)-h.rows:]
	last := rows[len(rows)-1]
	lastLine := s.lines[len(s.lines)-1]
	if last.Line != len(s.lines) || lastLine != withoutEnding(lastLine) {
		return nil
	}

	column := lastColumn{last: last.Cells[h.width-1], rows: h.rows}
	for _, row := range rows[:len(rows)-1] {
		if cell := row.Cells[h.width-1]; !s.Log || !isRemark(cell) {
			column.above = append(column.above, cell)
		}
	}
	if s.Log && column.isCutOffInLog() {
		s.Rows = s.Rows[:len(s.Rows)-1]
		s.warn(last.Line, cutOffWarning)
	}
	if !s.Log && column.lacksDecimals() {
		return last.Errorf("the last row seems to be cut off; if it is whole, end it with a newline")
	}
	return nil
}

// A lastColumn is the cells that end the rows under a header.
type lastColumn struct {
	last  string   // the last row's
	above []string // the other rows', without a log's remarks
	rows  int      // all of them
}

// extremes returns the least and the greatest measure of the cells above, or -1 for both
// if there are none.
func (c lastColumn) extremes(measure func(cell string) int) (least, most int) {
	least = maxLine
	most = -1
	for _, cell := range c.above {
		least = min(least, measure(cell))
		most = max(most, measure(cell))
	}
	return min(least, most), most
}

// lacksDecimals reports whether the last cell has fewer decimals than every cell above.
// Where those vary, that counts only if it has none at all.
func (c lastColumn) lacksDecimals() bool {
	own := decimals(c.last)
	least, most := c.extremes(decimals)
	return c.rows > 2 && own < least && (own <= 0 || least == most)
}

// isCutOffInLog has more to go by than decimals, since a program wrote the log. Its cells
// end in a unit or, if they have none, tend to keep their length.
func (c lastColumn) isCutOffInLog() bool {
	if isRemark(c.last) {
		return false
	}
	if strings.HasPrefix(c.last, "[") { // the start of a remark
		return true
	}
	if shortestUnit, _ := c.extremes(unitLength); shortestUnit != 0 {
		return unitLength(c.last) < shortestUnit
	}
	shortest, longest := c.extremes(func(cell string) int { return len(cell) })
	lacksLength := c.rows > 2 && shortest == longest && len(c.last) < shortest
	return lacksLength || c.lacksDecimals()
}

func unitLength(cell string) int { return len(cell) - len(withoutUnit(cell)) }

// decimals counts a number's decimal places. An empty cell has -1.
func decimals(cell string) int {
	if cell == "" {
		return -1
	}
	if at := strings.LastIndexAny(cell, ".,"); at >= 0 && isNumber(cell) {
		return len(cell) - at - 1
	}
	return 0
}
