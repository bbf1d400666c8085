package gate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/result"
)

// clockLoss is the share of a clock whose loss is worth a word.
const clockLoss = 0.01

// Circumstances says what went with a GPU's slower case, beside the samples of a
// faster one. It explains, and never excuses. Elsewhere it returns "".
func Circumstances(before, after *result.Case) string {
	if !slices.ContainsFunc(result.TelemetryUnits, func(unit string) bool { return len(after.Values(unit)) > 0 }) {
		if onGPU(after) {
			return "there is no telemetry to say what went with it"
		}
		return ""
	}
	var found []string
	fell := func(unit, format string) {
		was, known := result.Typical(unit, before.Values(unit))
		if is, ok := result.Typical(unit, after.Values(unit)); ok && known && is < was*(1-clockLoss) {
			found = append(found, fmt.Sprintf(format, is, was))
		}
	}
	fell(result.SMClock, "a lower SM clock, %.0f MHz against %.0f")
	fell(result.MemoryClock, "a lower memory clock, %.0f MHz against %.0f")
	events := after.Values(result.ClockEvents)
	was, _ := result.Typical(result.ClockEvents, before.Values(result.ClockEvents))
	switch reasons := result.DescribeEvents(events); {
	case len(found) > 0 && reasons != "":
		found[len(found)-1] += " (" + reasons + ")"
	case len(found) > 0 && len(events) > 0:
		found[len(found)-1] += " (NVML gives no reason)"
	case result.CountEvents(events, ^(result.Events(was)|result.Idle)) > 0:
		found = append(found, "clocks held back by "+reasons)
	}
	if n, of := shared(after); n > 0 {
		found = append(found, fmt.Sprintf("another process on the GPU in %d of %d samples", n, of))
	}
	if n, _ := result.Typical(result.NewECCErrors, after.Values(result.NewECCErrors)); n > 0 {
		found = append(found, fmt.Sprintf("%.0f new ECC errors", n))
	}
	fell(result.Lanes, "a narrower PCIe link, x%.0f against x%.0f")
	if len(found) == 0 {
		return "nothing in the telemetry went with it"
	}
	return "with " + strings.Join(found, "; ")
}

// shared counts the samples beside another process.
func shared(c *result.Case) (n, of int) {
	others := c.Values(result.OtherProcesses)
	return len(others) - len(slices.DeleteFunc(slices.Clone(others), func(v float64) bool { return v > 0 })), len(others)
}

// Disturbances say why a run does not show a GPU at its best, by the unit that
// tells. A stray sample does not move a median, so a tenth of them must have been
// beside another process, or have lost clock to heat.
func Disturbances(s *result.Set) map[string]string {
	var all, busy, hot int
	for _, c := range s.Cases {
		n, _ := shared(c)
		all, busy = all+len(c.Samples), busy+n
		for _, sample := range c.Samples {
			events, _ := sample.Get(result.ClockEvents)
			if result.Events(events)&result.Thermal == 0 {
				continue
			}
			clock, _ := sample.Get(result.SMClock)
			sm, _, _ := strings.Cut(sample.Config[result.MaxClocks], "/")
			if highest, err := strconv.ParseFloat(sm, 64); err != nil || clock < highest*(1-clockLoss) {
				hot++
			}
		}
	}
	found := map[string]string{}
	if busy > 0 && 10*busy >= all {
		found[result.OtherProcesses] = fmt.Sprintf("busy with another process in %d of %d samples", busy, all)
	}
	if hot > 0 && 10*hot >= all {
		found[result.ClockEvents] = fmt.Sprintf("thermally throttled in %d of %d samples", hot, all)
	}
	return found
}
