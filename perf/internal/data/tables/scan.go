package tables

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// A scanner tells rows from the lines around them.
type scanner struct {
	Matcher
	Table
	file   string
	next   int // the index of the next line, and so the number of the last one read
	header *Header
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
	return strings.TrimFunc(line, isSeparator) == "" || strings.IndexByte("-=+|:,;", line[0]) >= 0 && ruling.MatchString(line) ||
		strings.HasPrefix(line, "```") || line[0] == '#' && !spreadsheetError.MatchString(line)
}

func (s *scanner) scan() error {
	if err := s.start(); err != nil {
		return err
	}
	for s.next < len(s.lines) {
		s.next++
		number := s.next
		if err := s.take(withoutEnding(s.lines[number-1])); errors.Is(err, errShort) && s.Log && s.endsAt(s.next) {
			s.warn(number, cutOff)
		} else if err != nil {
			return errorAt(s.file, number, err)
		}
	}
	return s.checkEnd()
}

const cutOff = "the last row is cut off, and was left out"

func (s *scanner) warn(line int, text string) {
	s.Warnings = append(s.Warnings, fmt.Sprintf("%s:%d: %s", s.file, line, text))
}

// endsAt reports whether nothing that matters follows a line.
func (s *scanner) endsAt(line int) bool {
	return !slices.ContainsFunc(s.lines[line:], func(later string) bool { return !isFiller(later) })
}

func (s *scanner) begin(h *Header) {
	h.file, h.Line = s.file, s.next
	s.header, s.Headers, s.ended, s.other = h, append(s.Headers, h), 0, 0
}

// start moves past the first header. One in a comment serves if there is no other.
func (s *scanner) start() error {
	for _, s.commented = range []bool{false, true} {
		for i, line := range s.lines {
			if isFiller(line) != s.commented {
				continue
			}
			h, err := s.parse(withoutEnding(line), Key(line))
			if err != nil {
				return errorAt(s.file, i+1, err)
			}
			if h != nil {
				s.next = i + 1
				s.begin(h)
				return s.checkAbove(i)
			}
		}
	}
	return s.notFound(s.file, s.lines)
}

// checkAbove refuses a row in the place of a title, as in a sorted file.
func (s *scanner) checkAbove(header int) error {
	for i, line := range slices.Backward(s.lines[:header]) {
		if isFiller(line) || s.header.isNumberOnly(line) || s.isTitle(Key(line)) {
			continue
		}
		if lacks := s.damagedHeader(i); lacks != nil {
			return lacks
		}
		cells, _ := s.header.split(withoutEnding(line))
		if len(cells) == s.header.width && 2*filled(cells) > len(cells) && hasNumbers(line) {
			return errorAt(s.file, i+1, errors.New("a row comes before the header; move the header up, or start this line with #"))
		}
		break
	}
	return nil
}

// damagedHeader finds a section above the first whole header, whose last row
// would be the line of that index.
func (s *scanner) damagedHeader(row int) error {
	if len(s.sections) == 1 || !hasNumbers(s.lines[row]) {
		return nil
	}
	for i, line := range slices.Backward(s.lines[:row]) {
		if isFiller(line) || hasNumbers(line) {
			continue
		}
		if lacks := s.nearly(withoutEnding(line)); lacks != nil {
			return errorAt(s.file, i+1, fmt.Errorf("the header lacks %s", strings.Join(lacks, ", ")))
		}
		if s.isTitle(Key(line)) {
			return errorAt(s.file, i+1, errors.New("the rows under this title have no header"))
		}
	}
	return nil
}

func (s *scanner) isTitle(key string) bool {
	return slices.ContainsFunc(s.Titles, func(title string) bool { return Key(title) == strings.TrimLeft(key, "0123456789") })
}

// isNumberOnly reports whether a line is an empty one with its line number.
func (h *Header) isNumberOnly(line string) bool {
	return (h.numbered || h.counted) && isDigits(strings.TrimFunc(line, isSeparator))
}

func (s *scanner) take(line string) error {
	filler, key := isFiller(line) || s.header.isNumberOnly(line), Key(line)
	if !filler || s.commented {
		if h, err := s.parse(line, key); h != nil {
			s.begin(h)
			return err
		}
	}
	switch {
	case line == "=======" && s.header.rows > 0 && s.ended == 0 && !s.endsAt(s.next) && hasNumbers(s.lines[s.next]):
		return result.ErrConflict
	case filler:
		return nil
	case s.isTitle(key):
		s.ended = s.next
		return nil
	}
	row := Row{Line: s.next, Header: s.header}
	cells, err := s.header.split(line)
	if errors.Is(err, errQuote) && s.ended == 0 {
		cells, err = s.header.split(s.extend(line))
	}
	switch {
	case len(cells) > 0 && s.isTitle(Key(cells[0])): // with a remark beside it
		s.ended = row.Line
		return nil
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
	row.Cells, row.Next = cells, s.next+1
	s.Rows = append(s.Rows, row)
	s.header.rows++
	for _, i := range s.header.wanted {
		s.header.marks |= marksOf(cells[i])
	}
	return nil
}

// extend adds the lines over which a quoted cell goes on.
func (s *scanner) extend(line string) string {
	first, size, quotes := s.next, len(line), strings.Count(line, `"`)
	for ; quotes%2 == 1 && s.next < len(s.lines) && size < maxLine; s.next++ {
		size, quotes = size+len(s.lines[s.next]), quotes+strings.Count(s.lines[s.next], `"`)
	}
	return withoutEnding(s.Source(first, s.next+1))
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
	if len(words) < 2 || strings.HasPrefix(strings.TrimSpace(s.lines[s.Rows[len(s.Rows)-1].Line-1]), words[0]) {
		return false
	}
	return len(cells) == 1 || h.delimiter == ' ' && !slices.ContainsFunc(words, isNumber)
}

// takeAfterEnd passes over more text, and over tables with other columns.
func (s *scanner) takeAfterEnd(line string, cells []string) error {
	numeric := slices.ContainsFunc(cells, isNumber)
	switch {
	case len(cells) > 1 && len(cells) == s.other && numeric:
	case len(cells) > 1 && !numeric && s.isUnrelated(cells) && s.lastIsNumeric():
		s.other = len(cells)
		s.warn(s.next, "these columns are not the format's, so what is under them was left out")
	case len(cells) >= s.header.named || len(cells) > 1 && hasNumbers(line):
		return fmt.Errorf("the table goes on after the text on line %d; start that line with #, or give these rows a full header", s.ended)
	}
	return nil
}

func (s *scanner) isUnrelated(cells []string) bool {
	return !slices.ContainsFunc(s.sections, func(c section) bool { return len(c.missing(cells)) < len(c.missing(nil)) })
}

func (s *scanner) lastIsNumeric() bool {
	return len(s.Rows) > 0 && slices.ContainsFunc(s.Rows[len(s.Rows)-1].Cells, isNumber)
}

// hasNumbers reports whether a third of a line's words are numbers, whatever
// separates them.
func hasNumbers(line string) bool {
	words := strings.FieldsFunc(line, isSeparator)
	count := len(words)
	return 3*(count-len(slices.DeleteFunc(words, isNumber))) >= count
}
