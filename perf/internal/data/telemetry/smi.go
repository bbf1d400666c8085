package telemetry

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

// fields are nvidia-smi's names for each reading, the preferred one first.
var fields = [len(stems)]struct {
	unit  string
	names []string
}{
	{"%", []string{"utilization.gpu"}},
	{"%", []string{"utilization.memory"}},
	{"MiB", []string{"memory.used"}},
	{"W", []string{"power.draw", "power.draw.average", "power.draw.instant"}},
	{"C", []string{"temperature.gpu"}},
	{"MHz", []string{"clocks.current.sm", "clocks.sm"}},
	{"MHz", []string{"clocks.current.memory", "clocks.mem"}},
}

// spellings has each reading's headings: with its unit, without, and as watch --samples has it.
var spellings = func() (all [len(stems)][]string) {
	for i, f := range fields {
		for _, name := range f.names {
			if all[i] = append(all[i], name); f.unit != "%" { // which a match ignores anyway
				all[i] = append(all[i], name+" ["+f.unit+"]")
			}
		}
		all[i] = append(all[i], stems[i])
	}
	return all
}()

var (
	// Scripts around nvidia-smi add gpu and the node's columns.
	gpuColumns  = []string{"index", "gpu", "gpu_index", "gpu_id", "uuid", "gpu_uuid", "pci.bus_id", "gpu_bus_id", "serial"}
	nodeColumns = []string{"node", "host", "hostname"}
)

// LogFormat is that of nvidia-smi --query-gpu --format=csv.
var LogFormat = tables.Format{Log: true, Sections: []tables.Columns{{
	AnyOf: slices.Concat(spellings[:]...), Optional: slices.Concat(gpuColumns, nodeColumns, []string{"timestamp", "count"}),
}}}

// ReadLog reduces a log of nvidia-smi to summaries. A node that it does not name
// is result.Unknown. gpus, unless 0, is the number of rows in a poll, for a log
// without a column that tells GPUs apart.
func ReadLog(r io.Reader, name string, gpus int) (summaries []Summary, warnings []string, err error) {
	t, err := LogFormat.Read(r, name)
	if err != nil {
		return nil, nil, err
	}
	if len(t.Rows) == 0 {
		return nil, nil, fmt.Errorf("%s: %w but for its header", name, result.ErrEmpty)
	}
	labels, doubt, err := identify(t, gpus)
	if err != nil {
		return nil, nil, err
	}
	if warnings = append(t.Warnings, inOtherUnits(t, name)...); doubt != "" {
		warnings = append(warnings, name+": "+doubt)
	}
	numbers := map[[2]string]int{}
	var tallies [][len(stems)]tally
	for i, row := range t.Rows {
		if strings.EqualFold(row.Cells[0], "total") {
			return nil, nil, row.Errorf("a row of totals is not a GPU's; delete it")
		}
		place := [2]string{nodeOf(row), labels[i]}
		n, seen := numbers[place]
		if !seen {
			n, numbers[place] = len(summaries), len(summaries)
			summaries, tallies = append(summaries, Summary{Node: place[0], GPU: place[1]}), append(tallies, newTallies())
		}
		values, err := readingsOf(row)
		if err != nil {
			return nil, nil, err
		}
		summaries[n].Samples += count(&tallies[n], values)
	}
	for n := range summaries {
		for j, t := range tallies[n] {
			summaries[n].Of[j] = t.statistics()
		}
	}
	summaries, _ = Merge(summaries) // which only sorts them
	return summaries, warnings, nil
}

// inOtherUnits warns of each heading that names a reading, but in a unit that is not read.
func inOtherUnits(t *tables.Table, file string) (warnings []string) {
	told := map[string]bool{}
	for _, h := range t.Headers {
		for _, heading := range h.Names {
			unit := strings.IndexAny(heading, "[(")
			if unit < 0 || h.Has(heading) || told[heading] {
				continue
			}
			told[heading] = true
			for _, f := range fields {
				if slices.ContainsFunc(f.names, func(name string) bool { return tables.Key(name) == tables.Key(heading[:unit]) }) {
					warnings = append(warnings, fmt.Sprintf("%s:%d: the column %q is left out, as it is not in %s", file, h.Line, heading, f.unit))
				}
			}
		}
	}
	return warnings
}

func nodeOf(row tables.Row) string {
	return cmp.Or(row.Text(nodeColumns[0]), row.Text(nodeColumns[1]), row.Text(nodeColumns[2]), result.Unknown)
}

func readingsOf(row tables.Row) (values [len(stems)]float64, err error) {
	const most = math.MaxInt32 / hundredths
	for i, headings := range spellings {
		values[i] = math.NaN()
		for _, column := range headings {
			if !math.IsNaN(values[i]) || !row.Header.Has(column) {
				continue
			}
			if values[i], err = row.Quantity(column, fields[i].unit); err != nil {
				return values, err
			}
			if math.Abs(values[i]) > most || Reading(i).impossible(values[i]) {
				return values, row.Errorf("%s is %v, which no GPU reads", column, values[i])
			}
		}
	}
	return values, nil
}

// impossible is false for NaN, which is an absent reading.
func (r Reading) impossible(v float64) bool {
	return math.IsInf(v, 0) || v < 0 && r != Temperature || v > 100 && fields[r].unit == "%"
}
