package telemetry

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

// stems name the readings of a Summary in its columns.
var stems = [...]string{"gpu_util_pct", "memory_util_pct", "memory_used_mib", "power_w", "temperature_c", "sm_clock_mhz", "memory_clock_mhz"}

// Statistics are NaN where a reading is absent.
type Statistics struct{ Mean, P95, Max float64 }

// A Summary is one GPU's readings over some time.
type Summary struct {
	Node, GPU string
	Samples   int64
	Of        [len(stems)]Statistics // by Reading
}

// cells pairs the statistics with their columns.
func (s *Summary) cells() (columns []string, values []*float64) {
	for i, stem := range stems {
		columns = append(columns, stem+"_mean", stem+"_p95", stem+"_max")
		values = append(values, &s.Of[i].Mean, &s.Of[i].P95, &s.Of[i].Max)
	}
	return columns, values
}

var leading = []string{"node", "gpu", "samples"}

// SummaryFormat is the table's.
var SummaryFormat = func() tables.Format {
	columns, _ := new(Summary).cells()
	return tables.Format{Sections: []tables.Columns{{Required: slices.Concat(leading, columns)}}}
}()

// Values lists the statistics that are there, with their columns' names for units.
func (s *Summary) Values() (all []result.Value) {
	columns, values := s.cells()
	for i, v := range values {
		if !math.IsNaN(*v) {
			all = append(all, result.Value{Value: *v, Unit: columns[i]})
		}
	}
	return all
}

// Write writes the 24 columns as CSV.
func Write(w io.Writer, summaries []Summary) error {
	columns, _ := new(Summary).cells()
	rows := [][]string{slices.Concat(leading, columns)}
	for _, s := range summaries {
		row := []string{s.Node, s.GPU, strconv.FormatInt(s.Samples, 10)}
		_, values := s.cells()
		for _, v := range values {
			row = append(row, tables.Cell(*v))
		}
		rows = append(rows, row)
	}
	return tables.Write(w, rows)
}

// Read takes what Write wrote, also of several nodes in one file, and as people
// save and paste tables.
func Read(r io.Reader, name string) ([]Summary, error) {
	columns, _ := new(Summary).cells()
	rows, err := tables.Read(r, name, slices.Concat(leading, columns), nil)
	if err != nil {
		return nil, err
	}
	summaries := make([]Summary, len(rows))
	for i, row := range rows {
		s := &summaries[i]
		s.Node, s.GPU = row.Text("node"), row.Text("gpu")
		if index, err := row.Int("gpu"); err == nil && strings.ContainsAny(s.GPU, ".,") { // as a spreadsheet has it
			s.GPU = strconv.FormatInt(index, 10)
		}
		if s.Samples, err = row.Int("samples"); err != nil {
			return nil, err
		}
		if s.Node == "" || s.GPU == "" || s.Samples < 0 {
			return nil, row.Errorf("a row needs a node, a gpu and a count of samples")
		}
		if strings.EqualFold(s.Node, "total") {
			return nil, row.Errorf("a row of totals is not a GPU's; delete it")
		}
		_, values := s.cells()
		for j, column := range columns {
			if *values[j], err = row.Quantity(column, fields[j/3].unit); err != nil {
				return nil, err
			}
			if Reading(j / 3).impossible(*values[j]) {
				return nil, row.Errorf("%s is %v, which no GPU reads", column, *values[j])
			}
		}
	}
	return summaries, nil
}

// Merge sorts summaries, and combines those of one GPU. Their percentiles cannot
// be combined, so where those differ they are left absent, with a warning.
func Merge(summaries []Summary) (merged []Summary, warnings []string) {
	order := result.Order()
	summaries = slices.Clone(summaries)
	slices.SortStableFunc(summaries, func(a, b Summary) int {
		return cmp.Or(order(result.ID{Name: a.Node}, result.ID{Name: b.Node}), order(result.ID{Name: a.GPU}, result.ID{Name: b.GPU}))
	})
	for _, s := range summaries {
		last := len(merged) - 1
		if last < 0 || merged[last].Node != s.Node || merged[last].GPU != s.GPU {
			merged = append(merged, s)
			continue
		}
		merged[last].add(s)
		warnings = append(warnings, fmt.Sprintf("GPU %s of %s has several summaries; a p95 on which they differ is left empty", s.GPU, s.Node))
	}
	return merged, slices.Compact(warnings)
}

func (s *Summary) add(other Summary) {
	weight := float64(other.Samples) / float64(max(s.Samples+other.Samples, 1))
	s.Samples += other.Samples
	for i, theirs := range other.Of {
		switch ours := &s.Of[i]; {
		case math.IsNaN(ours.Mean):
			*ours = theirs
		case !math.IsNaN(theirs.Mean):
			ours.Mean, ours.Max = ours.Mean+weight*(theirs.Mean-ours.Mean), max(ours.Max, theirs.Max)
			if ours.P95 != theirs.P95 {
				ours.P95 = math.NaN()
			}
		}
	}
}
