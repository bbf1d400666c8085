package report

import (
	"fmt"
	"math"

	"golang.org/x/perf/benchunit"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

// FormatChange writes a relative change as every report does: 0.123 is "+12.3%".
func FormatChange(change float64) string { return fmt.Sprintf("%+.1f%%", 100*change) }

// percentRoundedUp turns a share into whole percent. The small term keeps a rounding error,
// as in 100*0.07, from adding one.
func percentRoundedUp(share float64) float64 { return math.Ceil(100*share - 1e-9) }

// formatMedian is empty for a metric without values.
func formatMedian(m result.Metric) string {
	if len(m.Values) == 0 {
		return ""
	}
	return formatValue(stats.Median(m.Values), m.Unit)
}

// formatValue scales a value as benchstat does: 1500 ns/op is "1.500µs".
func formatValue(v float64, unit string) string {
	switch {
	case isFinite(v) && unit == result.Time:
		return benchunit.Scale(v/1e9, benchunit.Decimal) + "s"
	case isFinite(v) && v >= 1e4:
		return benchunit.Scale(v, benchunit.Decimal) + " " + unit
	}
	return fmt.Sprintf("%.4g %s", v, unit)
}

func isFinite(v float64) bool { return !math.IsInf(v, 0) && !math.IsNaN(v) }
