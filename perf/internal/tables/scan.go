package tables

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A scanner tells rows from the lines around them.
type scanner struct {
	columns
	lines  []string
	next   int // the index of the next line, and so the number of the last one read
	header *header
	rows   []Row
	ended  int // the line of text that ended the table, or 0
	other  int // the width of an unrelated table that is being passed over, or 0

	commented bool // headers start with #, as comments do
}

var (
	ruling           = regexp.MustCompile(`^[-=+|:,;\s]*(--|==|:-|-:)[-=+|:,;\s]*$`)
	spreadsheetError = regexp.MustCompile(`^#(N/A|[A-Z/0]+[!?])`)
)

func isSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;|"`, r) }

// isFiller reports whether a line is an empty row, a ruling, a Markdown fence
// or a comment.
func isFiller(line string) bool {
	line = strings.TrimSpace(line)
	return strings.TrimFunc(line, isSeparator) == "" || ruling.MatchString(line) || strings.HasPrefix(line, "```") ||
		line[0] == '#' && !spreadsheetError.MatchString(line)
}

func (s *scanner) scan() error {
	if err := s.start(); err != nil {
		return err
	}
	for s.next < len(s.lines) {
		line := s.lines[s.next]
		s.next++
		number := s.next
		if err := s.take(line); err != nil {
			return errorAt(s.file, number, err)
		}
	}
	return s.checkEnd()
}

// start moves past the first header. One in a comment serves if there is no other.
func (s *scanner) start() error {
	for _, s.commented = range []bool{false, true} {
		for i, line := range s.lines {
			if isFiller(line) != s.commented {
				continue
			}
			h, err := s.parse(line)
			if err != nil {
				return errorAt(s.file, i+1, err)
			}
			if h != nil {
				s.header, s.next = h, i+1
				return s.checkAbove(i)
			}
		}
	}
	return s.notFound(s.lines)
}

// checkAbove refuses a row in the place of a title, as in a sorted file.
func (s *scanner) checkAbove(header int) error {
	for i, line := range slices.Backward(s.lines[:header]) {
		if isFiller(line) {
			continue
		}
		cells, _ := s.header.split(line)
		if len(cells) == s.header.width && 2*filled(cells) > len(cells) && hasNumbers(line) {
			return errorAt(s.file, i+1, errors.New("a row comes before the header; move the header up, or start this line with #"))
		}
		break
	}
	return nil
}

func (s *scanner) take(line string) error {
	filler := isFiller(line)
	if !filler || s.commented {
		if h, err := s.parse(line); h != nil || err != nil {
			s.header, s.ended, s.other = h, 0, 0
			return err
		}
	}
	if filler {
		return nil
	}
	row := Row{Line: s.next, header: s.header}
	cells, err := s.header.split(line)
	if errors.Is(err, errQuote) && s.ended == 0 {
		cells, err = s.header.split(s.extend(line))
	}
	switch {
	case s.ended > 0:
		return s.takeAfterEnd(line, cells)
	case s.isText(line, cells, err):
		s.ended = row.Line
		return nil
	case err != nil:
		return err
	}
	if err := s.header.fit(cells); err != nil {
		return err
	}
	row.cells = cells
	s.rows = append(s.rows, row)
	s.header.rows++
	for _, i := range s.header.index {
		s.header.marks |= marksOf(cells[i])
	}
	return nil
}

// extend adds the lines over which a quoted cell goes on.
func (s *scanner) extend(line string) string {
	parts, size, quotes := []string{line}, len(line), strings.Count(line, `"`)
	for ; quotes%2 == 1 && s.next < len(s.lines) && size < maxLine; s.next++ {
		more := s.lines[s.next]
		parts, size, quotes = append(parts, more), size+len(more)+1, quotes+strings.Count(more, `"`)
	}
	return strings.Join(parts, "\n")
}

// isText reports whether a line under a row cannot be what is left of another.
func (s *scanner) isText(line string, cells []string, err error) bool {
	h := s.header
	if h.framed {
		return !strings.Contains(line, "|") && !hasNumbers(line)
	}
	if err != nil || len(cells) >= h.named || hasNumbers(line) || h.rows == 0 {
		return false
	}
	words := strings.Fields(line)
	if len(words) < 2 || strings.HasPrefix(strings.TrimSpace(s.lines[s.rows[len(s.rows)-1].Line-1]), words[0]) {
		return false
	}
	return len(cells) == 1 || h.delimiter == ' ' && !slices.ContainsFunc(words, isNumber)
}

// takeAfterEnd passes over more text, and over tables with other columns.
func (s *scanner) takeAfterEnd(line string, cells []string) error {
	numeric := slices.ContainsFunc(cells, isNumber)
	switch {
	case len(cells) > 1 && len(cells) == s.other && numeric:
	case len(cells) > 1 && !numeric && len(s.missing(cells)) == len(s.required) && s.lastIsNumeric():
		s.other = len(cells)
	case len(cells) >= s.header.named || len(cells) > 1 && hasNumbers(line):
		return fmt.Errorf("the table goes on after the text on line %d; start that line with #, or give these rows a full header", s.ended)
	}
	return nil
}

func (s *scanner) lastIsNumeric() bool {
	return len(s.rows) > 0 && slices.ContainsFunc(s.rows[len(s.rows)-1].cells, isNumber)
}

// hasNumbers reports whether a third of a line's words are numbers, whatever
// separates them.
func hasNumbers(line string) bool {
	words := strings.FieldsFunc(line, isSeparator)
	count := len(words)
	return 3*(count-len(slices.DeleteFunc(words, isNumber))) >= count
}

// checkEnd judges a last row that has no newline. It is cut off if its last
// cell is emptier, or has fewer decimals, than that of every row above.
func (s *scanner) checkEnd() error {
	h := s.header
	if h.framed || h.rows < 3 || s.rows[len(s.rows)-1].Line != len(s.lines) {
		return nil
	}
	rows := s.rows[len(s.rows)-h.rows:]
	last, above := rows[len(rows)-1], rows[:len(rows)-1]
	final := func(r Row) int { return decimals(r.cells[h.width-1]) }
	least, most := final(above[0]), final(above[0])
	for _, r := range above {
		least, most = min(least, final(r)), max(most, final(r))
	}
	if n := final(last); n < least && (n <= 0 || least == most) {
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
