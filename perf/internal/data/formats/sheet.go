package formats

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

// A sheet is a table being written: a case for each cell.
type sheet struct {
	keys    map[string][][]string // each part's rows, by their leading cells
	seen    map[cell]bool         // rows, without a column
	cells   map[cell]entry
	columns map[string]bool
	written int
	caveat  string
	err     error
}

type cell struct{ part, row, column string }

type entry struct {
	name string
	rate float64
}

func newSheet() *sheet {
	return &sheet{keys: map[string][][]string{}, seen: map[cell]bool{}, cells: map[cell]entry{}, columns: map[string]bool{}}
}

// put leaves out a case that failed or was not measured, unless that was for an
// empty cell in the first place.
func (s *sheet) put(c *result.Case, part string, key []string, column string, rate float64) {
	if c.Skip == emptyCell {
		rate = math.NaN()
	} else if !c.Measured() || result.CheckValue(rate, "") != nil {
		return
	}
	row := cell{part: part, row: strings.Join(key, ",")}
	if !s.seen[row] {
		s.seen[row], s.keys[part] = true, append(s.keys[part], key)
	}
	at := cell{part, row.row, column}
	if other, taken := s.cells[at]; taken {
		s.err = cmp.Or(s.err, fmt.Errorf("%s and %s belong in one cell; choose with --bench", other.name, c.Name))
	}
	s.cells[at], s.columns[column] = entry{c.Name, rate}, true
	s.written++
}

func (s *sheet) check(holds string) error {
	if s.written == 0 {
		return fmt.Errorf("it has no measured case of %s", holds)
	}
	return s.err
}

func (s *sheet) rows(part string, order func(a, b []string) int, spell func(float64) string, columns ...string) (rows [][]string) {
	for _, key := range slices.SortedStableFunc(slices.Values(s.keys[part]), order) {
		row := slices.Clone(key)
		for _, column := range columns {
			e, ok := s.cells[cell{part, strings.Join(key, ","), column}]
			if row = append(row, ""); ok && !math.IsNaN(e.rate) {
				row[len(row)-1] = spell(e.rate)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// numbers reads what a pattern has found to be digits.
func numbers(cells []string) []int64 {
	all := make([]int64, len(cells))
	for i, digits := range cells {
		all[i], _ = strconv.ParseInt(digits, 10, 64) // too many give the largest number
	}
	return all
}

func byNumbers(a, b []string) int { return slices.Compare(numbers(a), numbers(b)) }

// rateOf is rateFrom for a case that counts its own work.
func rateOf(c *result.Case, unit, workUnit string) float64 {
	work, _ := c.Work(workUnit) // counts that disagree give 0
	return rateFrom(c, unit, work)
}

// rateFrom is a case's median in a unit, else so much over its median time, else NaN.
func rateFrom(c *result.Case, unit string, work float64) float64 {
	const digits = 12 // what is left after rounding errors
	switch rates, times := c.Values(unit), c.Values(result.Time); {
	case len(rates) == 1:
		return rates[0]
	case len(rates) > 1:
		return result.Round(stats.Median(rates), digits)
	case len(times) > 0 && c.Imported():
		return result.Round(work/stats.Median(times), digits)
	case len(times) > 0:
		return result.Round(work/stats.Median(times), 6)
	}
	return math.NaN()
}
