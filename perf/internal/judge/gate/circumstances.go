package gate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// clockLoss is the share of a clock whose loss is worth a word.
const clockLoss = 0.01

// Circumstances says what went with a GPU's slower case, beside the samples of a
// faster one. It explains, and never excuses. Elsewhere it returns "".
func Circumstances(before, after *result.Case) string {
	if !slices.ContainsFunc(result.TelemetryUnits, func(unit string) bool { return len(after.Values(unit)) > 0 }) {
		if OnGPU(after) {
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
	if n := countSamples(after, isShared); n > 0 {
		found = append(found, fmt.Sprintf("another process on the GPU in %d of %d samples", n, len(after.Samples)))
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

// Disturbances say why a run does not show a GPU at its best, by the unit that
// tells. A stray sample does not move a median. So a tenth of them all, or half
// of one case's, must have been beside another process or have lost clock to heat.
func Disturbances(s *result.Set) map[string]string {
	found := map[string]string{}
	for unit, kind := range map[string]struct {
		words string
		in    func(result.Sample) bool
	}{result.OtherProcesses: {"busy with another process", isShared}, result.ClockEvents: {"thermally throttled", isHot}} {
		var all, disturbed int
		oneCase := false
		for _, c := range s.Cases {
			n := countSamples(c, kind.in)
			all, disturbed, oneCase = all+len(c.Samples), disturbed+n, oneCase || n > 0 && 2*n >= len(c.Samples)
		}
		if oneCase || disturbed > 0 && 10*disturbed >= all {
			found[unit] = fmt.Sprintf("%s in %d of %d samples", kind.words, disturbed, all)
		}
	}
	return found
}

func countSamples(c *result.Case, wanted func(result.Sample) bool) (n int) {
	for _, s := range c.Samples {
		if wanted(s) {
			n++
		}
	}
	return n
}

func isShared(s result.Sample) bool {
	others, _ := s.Get(result.OtherProcesses)
	return others > 0
}

func isHot(s result.Sample) bool {
	if events, _ := s.Get(result.ClockEvents); result.Events(events)&result.Thermal == 0 {
		return false
	}
	clock, _ := s.Get(result.SMClock)
	sm, _, _ := strings.Cut(s.Config[result.MaxClocks], "/")
	highest, err := strconv.ParseFloat(sm, 64)
	return err != nil || clock < highest*(1-clockLoss)
}
