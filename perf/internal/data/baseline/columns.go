package baseline

import (
	"math"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// columns are those of a family's file. Median, rate and spread are for people, and are
// never read. The last column counts the samples, so a row that is cut off is noticed.
var columns = []string{
	"name", "median", "unit", "rate", "rate_unit", "spread", "flops", "bytes", "pkg", "better",
	"samples", "core_probes", "memory_probes", "recordings",
}

// A file has these columns, before the samples, only if one of its rows needs them.
const (
	telemetryColumn = "telemetry"
	metricsColumn   = "other_metrics"
)

var optionalColumns = []string{telemetryColumn, metricsColumn}

// makeRoomFor gives a table the optional columns that a row has values for.
func (t *table) makeRoomFor(fields map[string]string) {
	for _, column := range optionalColumns {
		if fields[column] != "" && !slices.Contains(t.header.Cells, column) {
			t.insertColumn(slices.Index(t.header.Cells, "samples"), column)
		}
	}
}

// numberColumns may hold a lone number with a fraction, which needs the file's decimal mark.
var numberColumns = []string{"median", "rate", "samples", "core_probes", "memory_probes"}

// A unitColumn is a column whose numbers are in a unit of package result.
type unitColumn struct{ name, unit string }

var (
	// These have one count, which all of a row's samples share.
	workColumns = []unitColumn{{"flops", result.Flops}, {"bytes", result.Bytes}}
	// These have a value for each sample, or are empty.
	probeColumns = []unitColumn{{"core_probes", result.CoreProbe}, {"memory_probes", result.MemoryProbe}}
)

func isFinite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func isCount(v float64) bool { return isFinite(v) && v >= 0 }
