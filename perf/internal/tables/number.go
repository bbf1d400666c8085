package tables

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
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

// readings returns the decimal marks with which a cell is a number.
func readings(cell string) (m marks) {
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
	if m := readings(cell); m != point|comma {
		return m
	}
	return 0
}

// plain spells a number as strconv reads it. The table's other numbers decide
// what 1,234 and 1.234 are; with no sign of commas, the second is a fraction.
func (h *header) plain(cell string) (string, error) {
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
	return fromPoint.Replace(typography.Replace(cell)), nil
}

// Float returns a cell's number, or NaN where there is none: an empty cell, a
// word such as N/A, or a column that the table lacks.
func (r Row) Float(column string) (float64, error) {
	cell := r.Text(column)
	switch word := strings.ToLower(cell); {
	case slices.Contains(absent, word):
		return math.NaN(), nil
	case slices.Contains(infinite, word):
		return strconv.ParseFloat(word, 64)
	}
	text, err := r.header.plain(cell)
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
	text, err := r.header.plain(r.Text(column))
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
