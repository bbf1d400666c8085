package formats

import (
	"fmt"
	"io"
	"math"
	"strings"
	"unicode"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
)

// idOf gives a name the pkg line of our family.
func idOf(format string, args ...any) result.ID {
	id := result.ID{Name: fmt.Sprintf(format, args...)}
	id.Pkg = "github.com/kernelgate/kernelgate/kernels/" + strings.ToLower(id.Family())
	return id
}

// word makes a part of a name of a cell. It never ends as go test's -N does.
func word(cell string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || !unicode.IsGraphic(r) || r == '/' || r == '-' {
			return '_'
		}
		return r
	}, cell)
}

const (
	unknownNodes = "nodes=" + result.Unknown
	unknownWorld = "ranks=" + result.Unknown + "/" + unknownNodes
)

func worldName(w comm.World, otherwise string) string {
	if w.Ranks == 0 {
		return otherwise
	}
	return w.String()
}

// configOf marks the hardware as unknown, which is unlike any of ours.
func configOf(kind Kind) result.Config {
	return result.Config{result.ImportedFrom: string(kind), result.Device: result.Unknown}
}

// An importer makes cases of a table that has one value for each.
type importer struct {
	*tables.Table
	set    *result.Set
	config result.Config
	lines  map[result.ID]int
}

func (f *File) readTable(r io.Reader, format tables.Format, each func(*importer, tables.Row) error) error {
	t, err := format.Read(r, f.Name)
	if err != nil {
		return err
	}
	f.Warnings = append(t.Warnings, unreadRates(t, format, f.Name)...)
	im := &importer{t, f.set, configOf(f.Kind), map[result.ID]int{}}
	for _, row := range t.Rows {
		if err := each(im, row); err != nil {
			return err
		}
	}
	return nil
}

// unreadRates warns of other columns of numbers where each column is a workload:
// one may be a misspelt heading, or a workload that we lack.
func unreadRates(t *tables.Table, format tables.Format, name string) (warnings []string) {
	var last *tables.Header
	for _, row := range t.Rows {
		if row.Header == last {
			continue
		}
		last = row.Header
		if others := row.OtherNumbers(); others != nil && format.Sections[last.Section].AnyOf != nil {
			warnings = append(warnings, fmt.Sprintf("%s:%d: left out the columns %.40q, which name no workload of kernelgate's", name, last.Line, others))
		}
	}
	return warnings
}

const emptyCell = "its cell is empty"

// add makes a case of the rate in a column. One whose cell is empty is skipped.
func (im *importer) add(row tables.Row, column string, id result.ID, values func(rate float64) []result.Value) error {
	rate, err := row.Float(column)
	if err != nil {
		return err
	}
	if first, twice := im.lines[id]; twice {
		return row.Errorf("%s is on line %d too; a table has one value for each case, so keep each run in a file of its own", id.Name, first)
	}
	im.lines[id] = row.Line
	c := im.set.Case(id)
	if math.IsNaN(rate) {
		c.Skip = emptyCell
		return nil
	}
	if err := result.CheckValue(rate, column); err != nil {
		return row.Errorf("%w", err)
	}
	sample := result.Sample{Iterations: 1, Values: values(rate), Config: im.config}
	for i, v := range sample.Values {
		if v.Unit == result.Time {
			sample.Values[i].Value = result.Round(v.Value, 15)
		}
		if err := result.CheckValue(v.Value, v.Unit); err != nil {
			return row.Errorf("%w", err)
		}
	}
	c.Samples = []result.Sample{sample}
	return nil
}

// sizes reads columns of positive whole numbers.
func sizes(row tables.Row, columns ...string) ([]int64, error) {
	all := make([]int64, len(columns))
	for i, column := range columns {
		var err error
		if all[i], err = row.Int(column); err != nil {
			return nil, err
		}
		if all[i] < 1 {
			return nil, row.Errorf("%s is %d; expected a positive number", column, all[i])
		}
	}
	return all, nil
}

func value(v float64, unit string) result.Value { return result.Value{Value: v, Unit: unit} }

// telemetryCases has nothing that can be gated.
func telemetryCases(summaries []telemetry.Summary, kind Kind) *result.Set {
	set, config := &result.Set{}, configOf(kind)
	for _, s := range summaries {
		c := set.Case(result.ID{Name: fmt.Sprintf("Telemetry/node=%s/gpu=%s", word(s.Node), word(s.GPU))})
		values := append([]result.Value{value(float64(s.Samples), "samples")}, s.Values()...)
		c.Samples = append(c.Samples, result.Sample{Iterations: 1, Values: values, Config: config})
	}
	return set
}
