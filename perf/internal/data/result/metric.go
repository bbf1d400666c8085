package result

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// neverGated are the units that describe work or circumstances, not speed.
var neverGated = []string{
	Flops, Bytes, Roofline, Preempted, Discarded, InCache, Copies, LaunchBound, Slowest, CoreProbe, MemoryProbe,
}

// A Metric is a quantity that a case is gated on.
type Metric struct {
	Unit   string
	Better string // Higher or Lower
	Values []float64
}

// Costs returns the values such that more is worse.
func (m Metric) Costs() []float64 {
	costs := slices.Clone(m.Values)
	if m.Better == Higher {
		for i, v := range costs {
			costs[i] = 1 / v
		}
	}
	return costs
}

// Metric chooses what to gate c on: its time if it has one, else a rate, else any other
// unit. The unit needs a declared direction, because Metric never guesses one.
func (s *Set) Metric(c *Case) (Metric, error) {
	var units []string
	for _, sample := range c.Samples {
		for _, v := range sample.Values {
			if v.Unit == Time {
				return s.MetricIn(c, Time)
			}
			if !slices.Contains(units, v.Unit) {
				units = append(units, v.Unit)
			}
		}
	}
	gateable := slices.DeleteFunc(slices.Clone(units), func(unit string) bool {
		return s.direction(unit) == "" || slices.Contains(neverGated, unit) || IsAllocation(unit)
	})
	if i := slices.IndexFunc(gateable, isRate); i >= 0 {
		return s.MetricIn(c, gateable[i])
	}
	if len(gateable) > 0 {
		return s.MetricIn(c, gateable[0])
	}
	return Metric{}, fmt.Errorf("it has no time, and no rate with a known direction among %s; "+
		`declare one in a line such as "Unit ops/s better=higher"`, strings.Join(units, ", "))
}

// MetricIn returns c's values in a unit, which every sample must have. Times are
// without their Preempted part.
func (s *Set) MetricIn(c *Case, unit string) (Metric, error) {
	m := Metric{Unit: unit, Better: s.direction(unit), Values: c.Values(unit)}
	if len(m.Values) != len(c.Samples) {
		return m, fmt.Errorf("only %d of its %d samples have %s", len(m.Values), len(c.Samples), unit)
	}
	if unit == Time {
		c.subtractPreemption(m.Values)
	}
	for _, v := range m.Values {
		if err := CheckValue(v, unit); err != nil {
			return m, err
		}
	}
	return m, nil
}

// OtherMetrics returns what c is gated on beside the unit that Metric chose: its allocations, and
// each unit with a declared direction that all of its samples have. Their values may be zero.
func (s *Set) OtherMetrics(c *Case, chosen string) []Metric {
	if len(c.Samples) == 0 {
		return nil
	}
	// With a work count, the harness's own rates only restate the time.
	_, hasBytes := c.Samples[0].Get(Bytes)
	_, hasFlops := c.Samples[0].Get(Flops)
	hasWork := hasBytes || hasFlops

	var metrics []Metric
	for _, v := range c.Samples[0].Values {
		if v.Unit == chosen || (hasWork && Directions[v.Unit] != "") || !s.mayGate(v.Unit) {
			continue
		}
		values := c.Values(v.Unit)
		if len(values) == len(c.Samples) && !slices.ContainsFunc(values, IsNoAmount) {
			metrics = append(metrics, Metric{Unit: v.Unit, Better: s.direction(v.Unit), Values: values})
		}
	}
	return metrics
}

func (s *Set) mayGate(unit string) bool {
	return s.direction(unit) != "" && !slices.Contains(neverGated, unit) && !slices.Contains(TelemetryUnits, unit)
}

// IsNoAmount reports a value of which no ratio can be taken.
func IsNoAmount(v float64) bool { return v < 0 || math.IsNaN(v) || math.IsInf(v, 0) }

// IsAllocation reports whether a unit is one of go test -benchmem.
func IsAllocation(unit string) bool { return unit == Allocations || unit == AllocatedBytes }

func (s *Set) direction(unit string) string {
	switch {
	case unit == Time || IsAllocation(unit):
		return Lower
	case s.Better[unit] == Higher || s.Better[unit] == Lower:
		return s.Better[unit]
	case unit == "MB/s" || unit == "B/s":
		return Higher
	}
	return Directions[unit]
}

func isRate(unit string) bool {
	return strings.HasSuffix(unit, "/s") || strings.HasSuffix(unit, "/sec")
}

// subtractPreemption takes out of each sample's time what a thread spent waiting for
// a core, since that time says nothing about the kernel.
func (c *Case) subtractPreemption(times []float64) {
	for i, s := range c.Samples {
		if percent, _ := s.Get(Preempted); percent > 0 {
			running := max(1-percent/100, 0.01)
			times[i] = Round(times[i]*running, 6)
		}
	}
}
