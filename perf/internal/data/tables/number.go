package tables

import (
	"errors"
	"regexp"
	"strings"
	"unicode"
)

// marks is a set of decimal marks. A spreadsheet writes 1.5 or 1,5, by its locale.
type marks int

const (
	point marks = 1 << iota
	comma

	eitherMark = point | comma
)

var (
	// Thousands may be set off by the other mark, by spaces or by apostrophes.
	withPoint = regexp.MustCompile(`^[-+]?((\d+|[1-9]\d{0,2}([, ']\d{3})+)(\.\d*)?|\.\d+)([eE][-+]?\d+)?$`)
	withComma = regexp.MustCompile(`^[-+]?((\d+|[1-9]\d{0,2}([. ']\d{3})+)(,\d*)?|,\d+)([eE][-+]?\d+)?$`)

	// typography replaces a typeset minus, space or apostrophe by the ASCII one.
	typography = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", "'")

	// These turn a number with that decimal mark into one that strconv reads.
	fromPoint = strings.NewReplacer(",", "", " ", "", "'", "")
	fromComma = strings.NewReplacer(".", "", " ", "", "'", "", ",", ".")
)

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}

// isPlain reports whether a cell is digits, with at most a minus and a point.
func isPlain(cell string) bool {
	whole, fraction, hasPoint := strings.Cut(strings.TrimPrefix(cell, "-"), ".")
	return isDigits(whole) && (!hasPoint || isDigits(fraction))
}

// withoutUnit makes 32.70 of "32.70 W".
func withoutUnit(cell string) string {
	bare := strings.TrimRightFunc(cell, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsSpace(r) || r == '%' || r == '°'
	})
	if bare == "" || !isDigits(bare[len(bare)-1:]) {
		return cell
	}
	return bare
}

// possibleMarks returns the decimal marks with which a cell is a number. There are none
// for a cell that is no number, and both for 12 or 1,234.
func possibleMarks(cell string) (possible marks) {
	if isPlain(cell) { // most cells are, and the patterns are slow
		at := strings.IndexByte(cell, '.')
		if at < 0 {
			return eitherMark
		}
		if at != len(cell)-len(".000") { // so the point cannot set off thousands
			return point
		}
	}
	cell = typography.Replace(cell)
	if withPoint.MatchString(cell) {
		possible |= point
	}
	if withComma.MatchString(cell) {
		possible |= comma
	}
	return possible
}

func isNumber(cell string) bool { return possibleMarks(strings.TrimSpace(cell)) != 0 }

// markShownBy returns the decimal mark that a cell proves its table to use, if any.
func markShownBy(cell string) marks {
	if !strings.ContainsAny(cell, ".,") {
		return 0
	}
	if possible := possibleMarks(withoutUnit(cell)); possible != eitherMark {
		return possible
	}
	return 0
}

// normalise spells a number as strconv reads it. The table's other numbers decide what
// 1,234 and 1.234 are. If nothing suggests decimal commas, 1.234 is a fraction.
func (h *Header) normalise(cell string) (string, error) {
	mark := possibleMarks(cell)
	if mark == eitherMark && strings.ContainsAny(cell, ".,") {
		switch {
		case h.marks == point || h.marks == comma:
			mark = h.marks
		case h.marks == eitherMark || h.delimiter == ';' || strings.Contains(cell, ","):
			return "", errors.New("is ambiguous: its mark may set off thousands or decimals; drop the mark, or add a 0 to the decimals")
		}
	}
	switch {
	case mark == 0:
		return "", errors.New("is not a number")
	case mark == comma:
		return fromComma.Replace(typography.Replace(cell)), nil
	case isPlain(cell):
		return cell, nil
	}
	return fromPoint.Replace(typography.Replace(cell)), nil
}

// isRemark reports whether a cell is what nvidia-smi prints where it has no reading.
func isRemark(cell string) bool {
	inBrackets := strings.HasPrefix(cell, "[") && strings.HasSuffix(cell, "]")
	return inBrackets || cell == "N/A" || cell == "ERR!" || strings.EqualFold(cell, "Not Supported")
}
