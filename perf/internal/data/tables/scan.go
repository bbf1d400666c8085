package tables

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// A scanner goes through a file's lines, and tells the rows from the lines around them.
// It fills in its Table.
type scanner struct {
	Matcher
	Table
	file   string
	next   int     // the index of the next line, and so the number of the last one read
	header *Header // the current one

	// endedAt is the number of the line of text that ended the current table, or 0.
	endedAt int
	// foreignWidth is the width of an unrelated table that is being passed over, or 0.
	foreignWidth int
	// commentedHeaders says that headers start with #, as comments do.
	commentedHeaders bool
}

const cutOffWarning = "the last row is cut off, and was left out"

func (s *scanner) scan() error {
	if err := s.findFirstHeader(); err != nil {
		return err
	}
	for s.next < len(s.lines) {
		line := withoutEnding(s.lines[s.next])
		s.next++
		number := s.next
		err := s.handle(line)
		if errors.Is(err, errShort) && s.Log && s.onlyFillerRemains() {
			s.warn(number, cutOffWarning)
		} else if err != nil {
			return errorAt(s.file, number, err)
		}
	}
	return s.checkEnd()
}

func (s *scanner) warn(line int, text string) {
	s.Warnings = append(s.Warnings, fmt.Sprintf("%s:%d: %s", s.file, line, text))
}

func (s *scanner) onlyFillerRemains() bool {
	return !slices.ContainsFunc(s.lines[s.next:], func(line string) bool { return !isFiller(line) })
}

// beginTable makes the header on the last line read the current one.
func (s *scanner) beginTable(h *Header) {
	h.file = s.file
	h.Line = s.next
	s.header = h
	s.Headers = append(s.Headers, h)
	s.endedAt = 0
	s.foreignWidth = 0
}

// findFirstHeader moves past the first header. One in a comment serves if there is no other.
func (s *scanner) findFirstHeader() error {
	for _, inComment := range []bool{false, true} {
		for i, line := range s.lines {
			if isFiller(line) != inComment {
				continue
			}
			h, err := s.parseHeader(withoutEnding(line), Key(line))
			if err != nil {
				return errorAt(s.file, i+1, err)
			}
			if h != nil {
				s.commentedHeaders = inComment
				s.next = i + 1
				s.beginTable(h)
				return s.checkAbove(i)
			}
		}
	}
	return s.noHeaderError(s.file, s.lines)
}

// checkAbove refuses a row above the first header, where it would otherwise be taken for a
// title and lost. Sorting a file can put one there. header is an index into the lines.
func (s *scanner) checkAbove(header int) error {
	for i, line := range slices.Backward(s.lines[:header]) {
		if isFiller(line) || s.header.isOnlyLineNumber(line) || s.isTitle(Key(line)) {
			continue
		}
		if err := s.checkEarlierSection(i); err != nil {
			return err
		}
		cells, _ := s.header.split(withoutEnding(line))
		mostlyFilled := 2*filledWidth(cells) > len(cells)
		if len(cells) == s.header.width && mostlyFilled && hasNumbers(line) {
			return errorAt(s.file, i+1, errors.New("a row comes before the header; move the header up, or start this line with #"))
		}
		break
	}
	return nil
}

// checkEarlierSection refuses a section above the first whole header, whose own header is
// damaged or gone. lastRow is the index of the line that would be that section's last row.
func (s *scanner) checkEarlierSection(lastRow int) error {
	if len(s.sections) == 1 || !hasNumbers(s.lines[lastRow]) {
		return nil
	}
	for i, line := range slices.Backward(s.lines[:lastRow]) {
		if isFiller(line) || hasNumbers(line) {
			continue
		}
		if lacks := s.nearMiss(withoutEnding(line)); lacks != nil {
			return errorAt(s.file, i+1, headerLacks(lacks))
		}
		if s.isTitle(Key(line)) {
			return errorAt(s.file, i+1, errors.New("the rows under this title have no header"))
		}
	}
	return nil
}

// isTitle reports whether a line with this Key is one of the format's Titles. A line number
// may stand before it.
func (s *scanner) isTitle(key string) bool {
	return slices.ContainsFunc(s.Titles, func(title string) bool {
		return Key(title) == strings.TrimLeft(key, "0123456789")
	})
}

// handle takes a line below the first header: another header, filler, a title or a row.
func (s *scanner) handle(line string) error {
	filler := isFiller(line) || s.header.isOnlyLineNumber(line)
	key := Key(line)
	if !filler || s.commentedHeaders {
		if h, err := s.parseHeader(line, key); h != nil {
			s.beginTable(h)
			return err
		}
	}
	switch {
	case s.isConflictDivider(line):
		return result.ErrConflict
	case filler:
		return nil
	case s.isTitle(key):
		s.endedAt = s.next
		return nil
	}
	return s.handleRow(line)
}

// isConflictDivider tells the middle marker of a merge conflict from a ruling that is
// spelled the same. The marker stands between two rows.
func (s *scanner) isConflictDivider(line string) bool {
	if line != "=======" || s.header.rows == 0 || s.endedAt != 0 {
		return false
	}
	return !s.onlyFillerRemains() && hasNumbers(s.lines[s.next])
}

// handleRow takes a line that is a row, unless it turns out to be text after the table.
func (s *scanner) handleRow(line string) error {
	firstLine := s.next
	cells, err := s.header.split(line)
	if errors.Is(err, errQuote) && s.endedAt == 0 {
		cells, err = s.header.split(s.readToClosingQuote(line))
	}
	switch {
	case len(cells) > 0 && s.isTitle(Key(cells[0])): // with a remark beside it
		s.endedAt = firstLine
		return nil
	case s.endedAt > 0:
		return s.handleAfterEnd(line, cells)
	case s.isProse(line, cells, err):
		s.endedAt = firstLine
		return nil
	case err != nil:
		return err
	}
	if err := s.header.checkWidth(cells); err != nil {
		return err
	}
	s.Rows = append(s.Rows, Row{Line: firstLine, Next: s.next + 1, Header: s.header, Cells: cells})
	s.header.rows++
	for _, i := range s.header.wanted {
		s.header.marks |= markShownBy(cells[i])
	}
	return nil
}

// readToClosingQuote returns the line together with those over which a quoted cell goes on.
func (s *scanner) readToClosingQuote(line string) string {
	firstLine := s.next
	size := len(line)
	quotes := strings.Count(line, `"`)
	for quotes%2 == 1 && s.next < len(s.lines) && size < maxLine {
		size += len(s.lines[s.next])
		quotes += strings.Count(s.lines[s.next], `"`)
		s.next++
	}
	return withoutEnding(s.Source(firstLine, s.next+1))
}

// isProse reports whether a line is surely text, such as a page's footer, and not what is
// left of a damaged row. cells and splitErr come from splitting the line.
func (s *scanner) isProse(line string, cells []string, splitErr error) bool {
	h := s.header
	if h.framed {
		return !strings.Contains(line, "|") && !hasNumbers(line)
	}
	if splitErr != nil || len(cells) >= h.named || hasNumbers(line) || h.rows == 0 {
		return false
	}
	words := strings.Fields(line)
	if len(words) < 2 {
		return false
	}
	rowAbove := s.lines[s.Rows[len(s.Rows)-1].Line-1]
	if strings.HasPrefix(strings.TrimSpace(rowAbove), words[0]) {
		return false
	}
	if len(cells) == 1 {
		return true
	}
	return h.delimiter == ' ' && !slices.ContainsFunc(words, isNumber)
}

// handleAfterEnd takes a line after the text that ended a table. It passes over more text,
// and over tables with other columns. It refuses what could be one more row.
func (s *scanner) handleAfterEnd(line string, cells []string) error {
	numeric := slices.ContainsFunc(cells, isNumber)
	severalCells := len(cells) > 1
	switch {
	case severalCells && len(cells) == s.foreignWidth && numeric: // a row of the unrelated table
	case severalCells && !numeric && s.isForeignHeader(cells) && s.lastRowHasNumber():
		s.foreignWidth = len(cells)
		s.warn(s.next, "these columns are not the format's, so what is under them was left out")
	case len(cells) >= s.header.named || (severalCells && hasNumbers(line)):
		return fmt.Errorf("the table goes on after the text on line %d; start that line with #, or give these rows a full header", s.endedAt)
	}
	return nil
}

// isForeignHeader reports whether the cells name none of the columns that the format needs.
func (s *scanner) isForeignHeader(cells []string) bool {
	for _, section := range s.sections {
		if len(section.missing(cells)) < len(section.needed()) {
			return false
		}
	}
	return true
}

func (s *scanner) lastRowHasNumber() bool {
	return len(s.Rows) > 0 && slices.ContainsFunc(s.Rows[len(s.Rows)-1].Cells, isNumber)
}
