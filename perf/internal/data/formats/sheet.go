package formats

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// A sheet collects the cells of a table that is to be written. Each cell is one case's rate.
//
// A cell's address is a section, a row's key and a column. The key is the row's leading
// cells, such as its sizes. In a table with one section, or with one rate in a row, that part
// of the address is "".
type sheet struct {
	keys    map[string][][]string // each section's rows, in order of appearance
	hasRow  map[rowAddress]bool
	cells   map[cellAddress]entry
	columns map[string]bool // those that have any cell
	filled  int             // how many cases have a cell
	err     error           // the first clash of two cases
}

type rowAddress struct{ section, key string }

type cellAddress struct {
	rowAddress
	column string
}

type entry struct {
	caseName string
	rate     float64 // NaN leaves the cell empty
}

func newSheet() *sheet {
	return &sheet{
		keys:    map[string][][]string{},
		hasRow:  map[rowAddress]bool{},
		cells:   map[cellAddress]entry{},
		columns: map[string]bool{},
	}
}

// put fills a cell. It leaves out a case that failed or was not measured, except that a case
// which came from an empty cell gets an empty cell again.
func (s *sheet) put(c *result.Case, section string, key []string, column string, rate float64) {
	if c.Skip == emptyCell {
		rate = math.NaN()
	} else if !c.Measured() || result.CheckValue(rate, "") != nil {
		return
	}
	row := rowAddress{section, strings.Join(key, ",")}
	if !s.hasRow[row] {
		s.hasRow[row] = true
		s.keys[section] = append(s.keys[section], key)
	}
	cell := cellAddress{row, column}
	if other, taken := s.cells[cell]; taken && s.err == nil {
		s.err = fmt.Errorf("%s and %s belong in one cell; choose with --bench", other.caseName, c.Name)
	}
	s.cells[cell] = entry{caseName: c.Name, rate: rate}
	s.columns[column] = true
	s.filled++
}

// check refuses a sheet that is empty, or has two cases for one cell. holds says which
// cases the table is for.
func (s *sheet) check(holds string) error {
	if s.filled == 0 {
		return fmt.Errorf("it has no measured case of %s", holds)
	}
	return s.err
}

// rows returns a section's rows, sorted by their keys. Each is its key, then these columns.
func (s *sheet) rows(section string, order func(a, b []string) int, spell func(float64) string, columns ...string) (rows [][]string) {
	for _, key := range slices.SortedStableFunc(slices.Values(s.keys[section]), order) {
		address := rowAddress{section, strings.Join(key, ",")}
		row := slices.Clone(key)
		for _, column := range columns {
			text := ""
			if e, ok := s.cells[cellAddress{address, column}]; ok && !math.IsNaN(e.rate) {
				text = spell(e.rate)
			}
			row = append(row, text)
		}
		rows = append(rows, row)
	}
	return rows
}

// warnings counts the set's cases that got no cell, and adds the caveat unless that is empty.
func (s *sheet) warnings(set *result.Set, caveat string) []string {
	warnings := leftOut(len(set.Cases) - s.filled)
	if caveat != "" {
		warnings = append(warnings, caveat)
	}
	return warnings
}

func leftOut(cases int) []string {
	if cases == 0 {
		return nil
	}
	return []string{fmt.Sprintf("left out %s that the table has no place for, or that were not measured", plural.Count(cases, "case"))}
}

// unsuffixedSet returns the cases from which to fill a sheet.
func (f *File) unsuffixedSet() (*result.Set, error) {
	set, err := f.Set()
	if err != nil {
		return nil, err
	}
	return set.Unsuffixed(), nil
}

// numbersOf reads a key whose cells are known to be digits.
func numbersOf(key []string) []int64 {
	numbers := make([]int64, len(key))
	for i, digits := range key {
		numbers[i] = fromDigits(digits)
	}
	return numbers
}

// Two orders of rows.
func byNumbers(a, b []string) int  { return slices.Compare(numbersOf(a), numbersOf(b)) }
func asTheyCame(_, _ []string) int { return 0 }

// rateOf is rateFrom for a case that counts its own work.
func rateOf(c *result.Case, unit, workUnit string) float64 {
	work, _ := c.Work(workUnit) // counts that disagree give 0
	return rateFrom(c, unit, work)
}

// rateFrom is the median of a case's values in a unit. Without those it is the work divided
// by the median time, and without times it is NaN.
func rateFrom(c *result.Case, unit string, work float64) float64 {
	const (
		exactDigits    = 12 // what is left after rounding errors
		measuredDigits = 6
	)
	rates := c.Values(unit)
	times := c.Values(result.Time)
	switch {
	case len(rates) == 1:
		return rates[0]
	case len(rates) > 1:
		return result.Round(stats.Median(rates), exactDigits)
	case len(times) > 0 && c.Imported():
		return result.Round(work/stats.Median(times), exactDigits)
	case len(times) > 0:
		return result.Round(work/stats.Median(times), measuredDigits)
	}
	return math.NaN()
}
