package telemetry

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

// smiFields has each reading's unit, and nvidia-smi's names for it, the preferred one first.
var smiFields = [summaryReadings]struct {
	unit  string
	names []string
}{
	Utilisation:       {"%", []string{"utilization.gpu"}},
	MemoryUtilisation: {"%", []string{"utilization.memory"}},
	MemoryUsed:        {"MiB", []string{"memory.used"}},
	Power:             {"W", []string{"power.draw", "power.draw.average", "power.draw.instant"}},
	Temperature:       {"C", []string{"temperature.gpu"}},
	SMClock:           {"MHz", []string{"clocks.current.sm", "clocks.sm"}},
	MemoryClock:       {"MHz", []string{"clocks.current.memory", "clocks.mem"}},
}

// headings has the headings that each reading may have in a log: nvidia-smi's names
// without and with the unit, and the name that watch --samples writes.
var headings = allHeadings()

func allHeadings() (all [summaryReadings][]string) {
	for i, field := range smiFields {
		for _, name := range field.names {
			all[i] = append(all[i], name)
			if field.unit != "%" { // tables.Key drops a %, so the bare name matches already
				all[i] = append(all[i], name+" ["+field.unit+"]")
			}
		}
		all[i] = append(all[i], columnStems[i])
	}
	return all
}

var (
	// Scripts around nvidia-smi add gpu and the node's columns.
	gpuColumns  = []string{"index", "gpu", "gpu_index", "gpu_id", "uuid", "gpu_uuid", "pci.bus_id", "gpu_bus_id", "serial"}
	nodeColumns = []string{"node", "host", "hostname"}
)

// LogFormat is that of nvidia-smi --query-gpu --format=csv.
var LogFormat = tables.Format{
	Log: true,
	Sections: []tables.Columns{{
		AnyOf:    slices.Concat(headings[:]...),
		Optional: slices.Concat(gpuColumns, nodeColumns, []string{"timestamp", "count"}),
	}},
}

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
	labels, assumption, err := labelRows(t.Rows, gpus)
	if err != nil {
		return nil, nil, err
	}
	summaries, err = summarise(t.Rows, labels)
	if err != nil {
		return nil, nil, err
	}
	warnings = append(t.Warnings, inOtherUnits(t, name)...)
	if assumption != "" {
		warnings = append(warnings, name+": "+assumption)
	}
	return summaries, warnings, nil
}

// summarise returns a summary for each GPU, sorted. labels names the GPU of each row.
func summarise(rows []tables.Row, labels []string) ([]Summary, error) {
	var gpus []gpuOnNode // in order of first appearance
	tallies := map[gpuOnNode]*gpuTally{}
	for i, row := range rows {
		if strings.EqualFold(row.Cells[0], "total") {
			return nil, row.Errorf("%w", errTotals)
		}
		values, err := readingsOf(row)
		if err != nil {
			return nil, err
		}
		gpu := gpuOnNode{node: nodeOf(row), label: labels[i]}
		t := tallies[gpu]
		if t == nil {
			t = newGPUTally()
			tallies[gpu] = t
			gpus = append(gpus, gpu)
		}
		t.add(values)
	}
	var summaries []Summary
	for _, gpu := range gpus {
		summaries = append(summaries, tallies[gpu].summary(gpu.node, gpu.label))
	}
	sortSummaries(summaries)
	return summaries, nil
}

type gpuOnNode struct{ node, label string }

// inOtherUnits warns of each heading that names a reading, but in a unit that is not read.
func inOtherUnits(t *tables.Table, file string) (warnings []string) {
	seen := map[string]bool{}
	for _, h := range t.Headers {
		for _, heading := range h.Names {
			unitStart := strings.IndexAny(heading, "[(")
			if unitStart < 0 || h.Has(heading) || seen[heading] {
				continue
			}
			seen[heading] = true
			key := tables.Key(heading[:unitStart])
			for _, field := range smiFields {
				if slices.ContainsFunc(field.names, func(name string) bool { return tables.Key(name) == key }) {
					warning := fmt.Sprintf("%s:%d: the column %q is left out, as it is not in %s", file, h.Line, heading, field.unit)
					warnings = append(warnings, warning)
				}
			}
		}
	}
	return warnings
}

func nodeOf(row tables.Row) string {
	for _, column := range nodeColumns {
		if node := row.Text(column); node != "" {
			return node
		}
	}
	return result.Unknown
}

func readingsOf(row tables.Row) (values readings, err error) {
	for reading := range Reading(len(values)) {
		values[reading], err = readingOf(row, reading)
		if err != nil {
			return values, err
		}
	}
	return values, nil
}

// readingOf returns the value in the first of a reading's columns that has one, or NaN.
func readingOf(row tables.Row, reading Reading) (float64, error) {
	const largest = math.MaxInt32 / hundredths // that a tally can hold
	for _, column := range headings[reading] {
		if !row.Header.Has(column) {
			continue
		}
		v, err := row.Quantity(column, smiFields[reading].unit)
		if err != nil {
			return 0, err
		}
		if math.Abs(v) > largest || reading.isImpossible(v) {
			return 0, impossibleError(row, column, v)
		}
		if !math.IsNaN(v) {
			return v, nil
		}
	}
	return math.NaN(), nil
}
