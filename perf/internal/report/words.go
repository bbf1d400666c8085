package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/perf/benchunit"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// figures are a case's numbers in words. One that does not apply is empty.
type figures struct {
	Change, Machine, Interval, Catches, Old, New, Rate, Roofline string
}

func (e entry) figures() figures {
	f := figures{Old: quantity(e.Before), New: quantity(e.After)}
	if e.Comparison != nil {
		f.Change = percent(e.Change)
		if e.Drift != nil {
			f.Machine = percent(e.Drift.Change)
		}
		if finite(e.High) != nil && e.Basis != gate.SameBuild {
			f.Interval = percent(e.Low) + " to " + percent(e.High)
		}
		if finite(e.Detectable) != nil {
			f.Catches = fmt.Sprintf("%+.0f%%", math.Ceil(100*e.Detectable-1e-9))
		}
	}
	if v, ok := rate(e.Latest, e.After); ok {
		f.Rate = fmt.Sprintf("%v %s", result.Round(v.Value, 3), v.Unit)
	}
	if share, ok := median(e.Latest, result.Roofline); ok && e.After.Unit == result.Time {
		f.Roofline = fmt.Sprintf("%.0f%%", share)
	}
	return f
}

// sentence has the figures that matter most, or is empty.
func (e entry) sentence() string {
	f := e.figures()
	if e.Comparison == nil {
		return join(", ", f.New, around("was ", f.Old, ""))
	}
	change := f.Change + around(" (", f.Interval, ")")
	return fmt.Sprintf("%s: %s; margin %g%%", change, join(", ", f.New, around("was ", f.Old, "")), result.Round(100*e.Margin, 6))
}

var culprits = map[gate.Culprit]string{
	gate.Code:    "the code got slower",
	gate.Machine: "the machine got slower, or its driver, a library or a setting; not the code",
	gate.Unknown: "either the code or the machine got slower",
}

func (e entry) remark() string {
	var changes []string
	if e.Comparison != nil && len(e.Attempts) > 1 {
		for _, a := range e.Attempts {
			changes = append(changes, percent(a.Change))
		}
	}
	return join("; ", e.Reason, around("attempts gave ", strings.Join(changes, ", "), ""), culprits[e.Culprit])
}

// tags say what a case's time mostly measures.
func (e entry) tags() (text string) {
	for _, unit := range []string{result.InCache, result.LaunchBound} {
		if flag, _ := median(e.Latest, unit); flag >= 0.5 {
			text += " [" + unit + "]"
		}
	}
	return text
}

func percent(change float64) string { return fmt.Sprintf("%+.1f%%", 100*change) }

// quantity is a metric's median, scaled as benchstat scales it.
func quantity(m result.Metric) string {
	if len(m.Values) == 0 {
		return ""
	}
	return scaled(stats.Median(m.Values), m.Unit)
}

func scaled(v float64, unit string) string {
	switch {
	case finite(v) == nil:
	case unit == result.Time:
		return benchunit.Scale(v/1e9, benchunit.Decimal) + "s"
	case v >= 1e4:
		return benchunit.Scale(v, benchunit.Decimal) + " " + unit
	}
	return fmt.Sprintf("%.4g %s", v, unit)
}

// rate is that of a side whose time was gated.
func rate(c *result.Case, m result.Metric) (result.Value, bool) {
	if c == nil || m.Unit != result.Time || len(m.Values) == 0 {
		return result.Value{}, false
	}
	if bus, ok := median(c, result.BusRate); ok {
		return result.Value{Value: bus, Unit: result.ByteRate + " bus"}, true
	}
	if samples, ok := median(c, result.SampleRate); ok {
		return result.Value{Value: samples, Unit: result.SampleRate}, true
	}
	if v, ok := c.Rate(stats.Median(m.Values)); ok {
		return v, true
	}
	v, ok := median(c, "MB/s") // of testing.B's SetBytes
	return result.Value{Value: v, Unit: "MB/s"}, ok
}

func median(c *result.Case, unit string) (float64, bool) {
	if c != nil {
		if values := c.Values(unit); len(values) > 0 {
			return stats.Median(values), true
		}
	}
	return 0, false
}

// join leaves out the empty parts.
func join(separator string, parts ...string) string {
	return strings.Join(present(parts...), separator)
}

func present(parts ...string) []string {
	return slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
}

// around is empty if text is.
func around(before, text, after string) string {
	if text == "" {
		return ""
	}
	return before + text + after
}

func capital(text string) string {
	first := min(len(text), 1)
	return strings.ToUpper(text[:first]) + text[first:]
}

func leftOut(n int) string { return fmt.Sprintf("and %d more; --format json has them all", n) }
