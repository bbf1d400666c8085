package tables

import (
	"encoding/csv"
	"errors"
	"regexp"
	"strings"
)

// A layout is a way to split a line into cells.
type layout struct {
	framed    bool // the line is between pipes, and other text may follow it
	numbered  bool // a line number comes first, set off by something other than the delimiter
	delimiter rune // ' ' stands for any run of white space
}

// layouts are in the order in which to try them on a header.
var layouts = allLayouts()

func allLayouts() (all []layout) {
	for _, delimiter := range "\t,;| " {
		for _, numbered := range []bool{false, true} {
			for _, framed := range []bool{true, false} {
				all = append(all, layout{framed: framed, numbered: numbered, delimiter: delimiter})
			}
		}
	}
	return all
}

var (
	lineNumber = regexp.MustCompile(`^\s*\d+(\s*[|:]|\s)`)

	errShort = errors.New("it may be cut off")
	errFrame = errors.New("the row is not between pipes, as the header is; it may be cut off")
	errQuote = errors.New("a quoted cell is not closed, or has text after its closing quote")
)

// split returns cells without the space around them.
func (l layout) split(line string) ([]string, error) {
	if l.framed {
		inner, opened := strings.CutPrefix(strings.TrimSpace(line), "|")
		end := strings.LastIndexByte(inner, '|')
		if !opened || end < 0 || isNumber(inner[end+1:]) {
			return nil, errFrame
		}
		line = inner[:end]
		if l.delimiter != '|' {
			line = strings.Trim(line, "| ")
		}
	}
	if l.numbered {
		line = line[len(lineNumber.FindString(line)):]
	}
	if l.delimiter == ' ' {
		return strings.Fields(line), nil
	}
	cells, err := l.splitCSV(line)
	for i, cell := range cells {
		cells[i] = unguard(strings.TrimSpace(cell))
	}
	return cells, err
}

// splitCSV splits a line at the delimiter, except within quotes.
func (l layout) splitCSV(line string) ([]string, error) {
	if !strings.Contains(line, `"`) {
		return strings.Split(line, string(l.delimiter)), nil
	}
	read := func(lazyQuotes bool) ([]string, error) {
		r := csv.NewReader(strings.NewReader(strings.TrimRight(line, " ")))
		r.Comma = l.delimiter
		r.LazyQuotes = lazyQuotes
		r.TrimLeadingSpace = l.delimiter != '\t' // it would swallow the tabs of empty cells
		return r.Read()
	}
	cells, err := read(false)
	if errors.Is(err, csv.ErrBareQuote) { // such as the one in 5" disk
		cells, err = read(true)
	}
	if err != nil {
		return nil, errQuote
	}
	return cells, nil
}
