package tables

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// marks is a set of decimal marks.
type marks int

const (
	point marks = 1 << iota
	comma
)

var (
	// Thousands may be set off by the other mark, by spaces or by apostrophes.
	withPoint = regexp.MustCompile(`^[-+]?((\d+|[1-9]\d{0,2}([, ']\d{3})+)(\.\d*)?|\.\d+)([eE][-+]?\d+)?$`)
	withComma = regexp.MustCompile(`^[-+]?((\d+|[1-9]\d{0,2}([. ']\d{3})+)(,\d*)?|,\d+)([eE][-+]?\d+)?$`)

	typography = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", "'")
	fromPoint  = strings.NewReplacer(",", "", " ", "", "'", "")
	fromComma  = strings.NewReplacer(".", "", " ", "", "'", "", ",", ".")

	absent   = []string{"", "-", "\u2013", "\u2014", "na", "n/a", "#n/a", "[n/a]", "nan", "-nan", "null", "none"}
	infinite = []string{"inf", "+inf", "-inf", "infinity", "+infinity", "-infinity"}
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
	whole, fraction, pointed := strings.Cut(strings.TrimPrefix(cell, "-"), ".")
	return isDigits(whole) && (!pointed || isDigits(fraction))
}

// withoutUnit makes 32.70 of "32.70 W".
func withoutUnit(cell string) string {
	bare := strings.TrimRightFunc(cell, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsSpace(r) || r == '%' || r == '°' })
	if bare == "" || !isDigits(bare[len(bare)-1:]) {
		return cell
	}
	return bare
}

// readings returns the decimal marks with which a cell is a number.
func readings(cell string) (m marks) {
	if at := strings.IndexByte(cell, '.'); isPlain(cell) { // most are, and the patterns are slow
		if at < 0 {
			return point | comma
		} else if at != len(cell)-4 {
			return point
		}
	}
	cell = typography.Replace(cell)
	if withPoint.MatchString(cell) {
		m |= point
	}
	if withComma.MatchString(cell) {
		m |= comma
	}
	return m
}

func isNumber(cell string) bool { return readings(strings.TrimSpace(cell)) != 0 }

// marksOf returns the mark that a cell shows its table to use, if any.
func marksOf(cell string) marks {
	if !strings.ContainsAny(cell, ".,") {
		return 0
	}
	if m := readings(withoutUnit(cell)); m != point|comma {
		return m
	}
	return 0
}

// plain spells a number as strconv reads it. The table's other numbers decide
// what 1,234 and 1.234 are; with no sign of commas, the second is a fraction.
func (h *Header) plain(cell string) (string, error) {
	m := readings(cell)
	if m == point|comma && strings.ContainsAny(cell, ".,") {
		switch {
		case h.marks == point || h.marks == comma:
			m = h.marks
		case h.marks != 0 || h.delimiter == ';' || strings.Contains(cell, ","):
			return "", errors.New("is ambiguous: its mark may set off thousands or decimals; drop the mark, or add a 0 to the decimals")
		}
	}
	switch m {
	case 0:
		return "", errors.New("is not a number")
	case comma:
		return fromComma.Replace(typography.Replace(cell)), nil
	}
	if isPlain(cell) {
		return cell, nil
	}
	return fromPoint.Replace(typography.Replace(cell)), nil
}

// Float returns a cell's number, or NaN where there is none: an empty cell, a
// word such as N/A, or a column that the table lacks.
func (r Row) Float(column string) (float64, error) { return r.float(column, r.Text(column)) }

// Quantity is Float for a cell that may end in a unit. A remark in brackets, such
// as [Not Supported], is no number either.
func (r Row) Quantity(column, unit string) (float64, error) {
	cell := r.Text(column)
	if isRemark(cell) {
		return math.NaN(), nil
	}
	bare := withoutUnit(cell)
	if given := strings.TrimLeft(strings.TrimSpace(cell[len(bare):]), "°"); given != "" && !strings.EqualFold(given, unit) {
		return 0, r.cellError(column, "is not in "+unit)
	}
	return r.float(column, bare)
}

func isRemark(cell string) bool {
	return strings.HasPrefix(cell, "[") && strings.HasSuffix(cell, "]") || cell == "N/A" || cell == "ERR!" || strings.EqualFold(cell, "Not Supported")
}

func (r Row) float(column, cell string) (float64, error) {
	switch word := strings.ToLower(cell); {
	case isPlain(cell):
	case slices.Contains(absent, word):
		return math.NaN(), nil
	case slices.Contains(infinite, word):
		return strconv.ParseFloat(word, 64)
	}
	text, err := r.Header.plain(cell)
	if err != nil {
		return 0, r.cellError(column, err.Error())
	}
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, r.cellError(column, "is out of range")
	}
	return v, nil
}

// Int returns a cell's whole number, which must be there. It accepts 8.0, but
// not 1.05E+06, which a spreadsheet has rounded.
func (r Row) Int(column string) (int64, error) {
	if r.Text(column) == "" {
		return 0, r.Errorf("%s is empty", column)
	}
	text, err := r.Header.plain(r.Text(column))
	if err != nil {
		return 0, r.cellError(column, err.Error())
	}
	mantissa, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	if exponent != "" {
		shift, err := strconv.Atoi(exponent)
		if err != nil || shift < 0 || shift > len(fraction) {
			return 0, r.cellError(column, "may have been rounded; write all of its digits")
		}
		whole, fraction = whole+fraction[:shift], fraction[shift:]
	}
	if strings.Trim(fraction, "0") != "" {
		return 0, r.cellError(column, "is not a whole number")
	}
	v, err := strconv.ParseInt(whole, 10, 64)
	if err != nil {
		return 0, r.cellError(column, "is out of range")
	}
	return v, nil
}

func (r Row) cellError(column, cause string) error {
	return r.Errorf("%s %.40q %s", column, r.Text(column), cause)
}
