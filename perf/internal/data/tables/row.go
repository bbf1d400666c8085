package tables

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Row is one record. Its methods find a cell by the name that the Format has for its column.
type Row struct {
	Line, Next int // where it starts, from 1, and the line after it
	Header     *Header
	Cells      []string // all of them, without the space around them
}

// Text returns a cell, or "" if the table lacks the column.
func (r Row) Text(column string) string {
	if i, ok := r.Header.index[column]; ok {
		return r.Cells[i]
	}
	return ""
}

// OtherNumbers names the columns that the format lacks and in which the row has a number.
func (r Row) OtherNumbers() (names []string) {
	width := min(r.Header.named, len(r.Cells))
	for i, name := range r.Header.Names[:width] {
		if !r.Header.Has(name) && name != "" && !isDigits(name) && isNumber(r.Cells[i]) {
			names = append(names, name)
		}
	}
	return names
}

// Errorf returns an error that starts with the row's file and line.
func (r Row) Errorf(format string, args ...any) error {
	return errorAt(r.Header.file, r.Line, fmt.Errorf(format, args...))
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
	given := strings.TrimLeft(strings.TrimSpace(cell[len(bare):]), "°")
	if given != "" && !strings.EqualFold(given, unit) {
		return 0, r.cellError(column, "is not in "+unit)
	}
	return r.float(column, bare)
}

// What a cell may say, in lower case, in the place of a number.
var (
	absent   = []string{"", "-", "\u2013", "\u2014", "na", "n/a", "#n/a", "[n/a]", "nan", "-nan", "null", "none"}
	infinite = []string{"inf", "+inf", "-inf", "infinity", "+infinity", "-infinity"}
)

func (r Row) float(column, cell string) (float64, error) {
	switch word := strings.ToLower(cell); {
	case isPlain(cell): // most cells, which need no search
	case slices.Contains(absent, word):
		return math.NaN(), nil
	case slices.Contains(infinite, word):
		return strconv.ParseFloat(word, 64)
	}
	text, err := r.Header.normalise(cell)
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
	text, err := r.Header.normalise(r.Text(column))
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
		whole += fraction[:shift]
		fraction = fraction[shift:]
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
