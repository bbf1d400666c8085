package fleet

import (
	"fmt"
	"math"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// The limits for a GPU's means, beside the median of its siblings'.
const (
	busyFrom  = 30.0 // percent of utilisation
	idleShare = 0.5
	hotter    = 10.0 // °C
	tooHot    = 90.0 // °C at any time, whatever the siblings do
	slowShare = 0.95 // of a clock
)

// judgeTelemetry takes the summaries for those of one job, on one kind of GPU.
func (r *Report) judgeTelemetry(summaries []telemetry.Summary) {
	summaries, warnings := telemetry.Merge(summaries)
	if r.Watched = len(summaries); len(warnings) > 0 {
		r.Notes = append(r.Notes, gate.Some(warnings, 3))
	}
	isBusy := func(s telemetry.Summary) bool { return !(s.Of[telemetry.Utilisation].Mean < busyFrom) }
	// Only GPUs that work alike should have like temperatures and clocks.
	alike := map[bool]siblings{
		true:  newSiblings(summaries, isBusy),
		false: newSiblings(summaries, func(s telemetry.Summary) bool { return !isBusy(s) }),
	}
	most := map[string]int64{} // samples, by node
	for _, s := range summaries {
		most[s.Node] = max(most[s.Node], s.Samples)
	}
	busy := len(alike[true][telemetry.Utilisation])
	var blank []string
	for _, s := range summaries {
		var findings []Finding
		flag := func(found bool, format string, args ...any) {
			if found {
				findings = append(findings, Finding{Reason: fmt.Sprintf(format, args...)})
			}
		}
		own, usual := alike[true].beside(s, telemetry.Utilisation)
		flag(4*busy >= len(summaries) && own < idleShare*usual, "idle among busy siblings: %.0f%% utilisation against %.0f%%", own, usual)
		flag(s.Samples > 0 && s.Samples+2 < most[s.Node]*9/10, "it gave only %d of its node's %d samples", s.Samples, most[s.Node])
		if own, usual = alike[isBusy(s)].beside(s, telemetry.Temperature); math.IsNaN(usual) {
			own, usual = alike[true].beside(s, telemetry.Temperature)
		}
		flag(own >= usual+hotter, "hot: a mean of %.0f °C against %.0f", own, usual)
		peak := s.Of[telemetry.Temperature].Max
		flag(peak >= tooHot && !(own >= usual+hotter), "hot: it reached %.0f °C", peak)
		for _, clock := range []telemetry.Reading{telemetry.SMClock, telemetry.MemoryClock} {
			own, usual = alike[isBusy(s)].beside(s, clock)
			flag(isBusy(s) && own < slowShare*usual, "slow-clocked: a mean %v of %.0f MHz against %.0f", clock, own, usual)
		}
		if findings != nil {
			r.Outliers = append(r.Outliers, Outlier{Place: result.Place{Host: s.Node, DeviceID: s.GPU}, Findings: findings})
		}
		if s.Samples == 0 || !slices.ContainsFunc(s.Of[:], func(of telemetry.Statistics) bool { return !math.IsNaN(of.Mean) }) {
			blank = append(blank, s.Node+" "+s.GPU)
		}
	}
	if blank != nil {
		r.MarkIncomplete("there are no readings of " + gate.Some(blank, 10))
	}
	if len(summaries) == 1 && len(r.Classes) == 0 {
		r.MarkIncomplete("nothing was compared: the telemetry is of one GPU")
	}
}

// siblings have the sorted means of each reading.
type siblings map[telemetry.Reading][]float64

func newSiblings(summaries []telemetry.Summary, wanted func(telemetry.Summary) bool) siblings {
	means := siblings{}
	for _, s := range summaries {
		for reading, of := range s.Of {
			if wanted(s) && !math.IsNaN(of.Mean) {
				means[telemetry.Reading(reading)] = append(means[telemetry.Reading(reading)], of.Mean)
			}
		}
	}
	for _, values := range means {
		slices.Sort(values)
	}
	return means
}

// beside returns a GPU's mean and the median of the others', or NaN.
func (m siblings) beside(s telemetry.Summary, r telemetry.Reading) (own, usual float64) {
	if own = s.Of[r].Mean; math.IsNaN(own) || len(m[r]) == 0 {
		return own, math.NaN()
	}
	return own, middleWithout(m[r], own)
}
