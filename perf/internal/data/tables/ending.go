package tables

import "strings"

// checkEnd judges a last row that has no newline. It is cut off if its last
// cell is emptier, or has fewer decimals, than that of every row above.
func (s *scanner) checkEnd() error {
	h, end := s.header, s.lines[len(s.lines)-1]
	if h.framed || h.rows < 2 || s.Rows[len(s.Rows)-1].Line != len(s.lines) || end != withoutEnding(end) {
		return nil
	}
	rows := s.Rows[len(s.Rows)-h.rows:]
	last := rows[len(rows)-1]
	span := func(measure func(cell string) int) (own, least, most int) {
		least, most = maxLine, -1
		for _, r := range rows[:len(rows)-1] {
			if cell := r.Cells[h.width-1]; !s.Log || !isRemark(cell) {
				least, most = min(least, measure(cell)), max(most, measure(cell))
			}
		}
		least = min(least, most)
		return measure(last.Cells[h.width-1]), least, most
	}
	n, least, most := span(decimals)
	cut := h.rows > 2 && n < least && (n <= 0 || least == most)
	if s.Log {
		// A unit ends a cell. Without one, a log's cells keep their length.
		unit, leastUnit, _ := span(func(cell string) int { return len(cell) - len(withoutUnit(cell)) })
		size, shortest, longest := span(func(cell string) int { return len(cell) })
		end := last.Cells[h.width-1]
		if !isRemark(end) && (strings.HasPrefix(end, "[") || unit < leastUnit || leastUnit == 0 && (cut || h.rows > 2 && size < shortest && shortest == longest)) {
			s.Rows = s.Rows[:len(s.Rows)-1]
			s.warn(last.Line, cutOff)
		}
	} else if cut {
		return last.Errorf("the last row seems to be cut off; if it is whole, end it with a newline")
	}
	return nil
}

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
