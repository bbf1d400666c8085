package report

import (
	"fmt"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// figures are a case's numbers, formatted for the columns of a table. One that does not
// apply is empty.
type figures struct {
	Change   string
	Interval string // the 95% interval of the change
	Catches  string // the smallest slowdown that the gate would catch
	Machine  string // the change since the recording that is not the code's
	Old, New string // each side's median
	Rate     string
	Roofline string // the share of the device's ceiling that the case reaches
}

func (e entry) figures() figures {
	f := figures{Old: formatMedian(e.Before), New: formatMedian(e.After)}
	if e.Comparison != nil {
		f.Change = FormatChange(e.Change)
		if e.Drift != nil {
			f.Machine = FormatChange(e.Drift.Change)
		}
		if isFinite(e.High) && e.Basis != gate.SameBuild {
			f.Interval = FormatChange(e.Low) + " to " + FormatChange(e.High)
		}
		if isFinite(e.Detectable) {
			f.Catches = fmt.Sprintf("%+.0f%%", percentRoundedUp(e.Detectable))
		}
	}
	if rate, ok := rateOf(e.Latest, e.After); ok {
		f.Rate = fmt.Sprintf("%v %s", result.Round(rate.Value, 3), rate.Unit)
	}
	if share, ok := medianIn(e.Latest, result.Roofline); ok && e.After.Unit == result.Time {
		f.Roofline = fmt.Sprintf("%.0f%%", share)
	}
	return f
}

// sentence has the figures that matter most, for formats without a table. It may be empty.
func (e entry) sentence() string {
	f := e.figures()
	medians := joinNonEmpty(", ", f.New, wrap("was ", f.Old, ""))
	if e.Comparison == nil {
		return medians
	}
	change := f.Change + wrap(" (", f.Interval, ")")
	return fmt.Sprintf("%s: %s; margin %s", change, medians, gate.Percent(e.Margin))
}

var slowdownCauses = map[gate.Cause]string{
	gate.Code:    "the code got slower",
	gate.Machine: "the machine got slower, or its driver, a library or a setting; not the code",
	gate.Unknown: "either the code or the machine got slower",
}

// remark explains the case's verdict. It may be empty.
func (e entry) remark() string {
	var changes []string
	if e.Comparison != nil && len(e.Attempts) > 1 {
		for _, attempt := range e.Attempts {
			changes = append(changes, FormatChange(attempt.Change))
		}
	}
	attempts := wrap("attempts gave ", strings.Join(changes, ", "), "")
	return joinNonEmpty("; ", e.Reason, attempts, slowdownCauses[e.Cause])
}

// tags warn that a case's time mostly measures the cache or the cost of a launch, or is the host's.
func (e entry) tags() string {
	var text string
	for _, unit := range []string{result.InCache, result.LaunchBound, string(result.HostClock)} {
		if isFlagged(e.Latest, unit) {
			text += " [" + unit + "]"
		}
	}
	return text
}

// isFlagged reports whether at least half of the samples have a 1 in a unit that is 0 or 1.
func isFlagged(c *result.Case, unit string) bool {
	median, _ := medianIn(c, unit)
	return median >= 0.5
}

// rateOf returns the rate that best describes a case. There is none unless its gated metric is time.
func rateOf(c *result.Case, gated result.Metric) (result.Value, bool) {
	if c == nil || gated.Unit != result.Time || len(gated.Values) == 0 {
		return result.Value{}, false
	}
	if bus, ok := medianIn(c, result.BusRate); ok {
		return result.Value{Value: bus, Unit: result.ByteRate + " bus"}, true
	}
	if samples, ok := medianIn(c, result.SampleRate); ok {
		return result.Value{Value: samples, Unit: result.SampleRate}, true
	}
	if rate, ok := c.Rate(stats.Median(gated.Values)); ok {
		return rate, true
	}
	megabytes, ok := medianIn(c, "MB/s") // of testing.B's SetBytes
	return result.Value{Value: megabytes, Unit: "MB/s"}, ok
}

// medianIn returns the median of a case's values in a unit, if it has any. The case may be nil.
func medianIn(c *result.Case, unit string) (float64, bool) {
	if c == nil {
		return 0, false
	}
	values := c.Values(unit)
	if len(values) == 0 {
		return 0, false
	}
	return stats.Median(values), true
}
