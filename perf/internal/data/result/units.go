package result

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The units that the harness reports.
const (
	Time        = "ns/op"
	Flops       = "flops/op"
	Bytes       = "bytes/op"
	FlopRate    = "GFLOP/s"
	ByteRate    = "GB/s"
	AlgRate     = "algbw-GB/s"
	BusRate     = "busbw-GB/s"
	SampleRate  = "samples/s"
	Roofline    = "%roofline"
	Discarded   = "discarded"    // batches left out because they were nearly all preemption
	InCache     = "in-cache"     // 1 if the data stays in the last-level cache
	Copies      = "copies"       // of the data, used in turn to stay out of the cache
	LaunchBound = "launch-bound" // 1 if the time is mostly that of launching
)

// Units that only stored results have.
const (
	Preempted   = "%preempted"      // the part of Time that a thread spent without a core
	CoreProbe   = "core-probe-ns"   // what a fixed loop on the cores took beside the sample
	MemoryProbe = "memory-probe-ns" // and one over main memory
)

// attempt is the unit in which text has a Sample's Attempt, unless that is 0.
const attempt = "confirmation"

// The directions of a unit.
const (
	Higher = "higher"
	Lower  = "lower"
)

// Directions are those of the harness's own units.
var Directions = map[string]string{Time: Lower, FlopRate: Higher, ByteRate: Higher, AlgRate: Higher, BusRate: Higher, SampleRate: Higher, Roofline: Higher}

// nanoseconds gives the size of each unit of time.
var nanoseconds = map[string]float64{Time: 1, "us/op": 1e3, "µs/op": 1e3, "ms/op": 1e6, "s/op": 1e9, "sec/op": 1e9}

// timeScale is 0 for any other unit, which it mostly tells without a look-up.
func timeScale(unit string) float64 {
	if !strings.HasSuffix(unit, "/op") || len(unit) > len("sec/op") {
		return 0
	}
	return nanoseconds[unit]
}

// neverGated describes work or circumstances, not speed.
var neverGated = []string{Flops, Bytes, Roofline, Preempted, Discarded, InCache, Copies, LaunchBound, CoreProbe, MemoryProbe, "B/op", "allocs/op"}

// A Metric is the one quantity that a case is gated on.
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

// Metric chooses what to gate c on: time where there is one, else a rate, in
// its declared direction. It does not guess a direction.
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
	for _, rates := range []bool{true, false} {
		for _, unit := range units {
			if s.direction(unit) != "" && isRate(unit) == rates && !slices.Contains(neverGated, unit) {
				return s.MetricIn(c, unit)
			}
		}
	}
	return Metric{}, fmt.Errorf("it has no time, and no rate with a known direction among %s; declare one in a line such as \"Unit ops/s better=higher\"",
		strings.Join(units, ", "))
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

// CheckValue refuses what no real time or rate can be.
func CheckValue(v float64, unit string) error {
	if v > 0 && !math.IsInf(v, 0) && !math.IsInf(1/v, 0) {
		return nil
	}
	return fmt.Errorf("%v %s is not a measurement: it must be positive and finite", v, unit)
}

func (s *Set) direction(unit string) string {
	switch {
	case unit == Time:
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

// Work returns c's count of Flops or Bytes, or 0 if it has none. Samples that
// disagree are an error.
func (c *Case) Work(unit string) (float64, error) {
	values := c.Values(unit)
	if len(values) == 0 {
		return 0, nil
	}
	if least, most := slices.Min(values), slices.Max(values); least != most {
		return 0, fmt.Errorf("its samples did different work: %.0f and %.0f %s", least, most, unit)
	}
	return values[0], nil
}

// subtractPreemption takes out of each sample's time what a thread spent waiting for
// a core: that is not the kernel's.
func (c *Case) subtractPreemption(times []float64) {
	for i, s := range c.Samples {
		if percent, _ := s.Get(Preempted); percent > 0 {
			times[i] = Round(times[i]*max(1-percent/100, 0.01), 6)
		}
	}
}

// Rate is c's flop rate at so many nanoseconds a launch or, where it does less
// than a flop for two bytes, its byte rate. Without work counts it has none.
func (c *Case) Rate(nanoseconds float64) (Value, bool) {
	flops, _ := c.Work(Flops) // counts that disagree give 0
	bytes, _ := c.Work(Bytes)
	if 2*flops > bytes {
		return Value{flops / nanoseconds, FlopRate}, true
	}
	return Value{bytes / nanoseconds, ByteRate}, bytes > 0
}

// Round keeps so many significant digits.
func Round(v float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', digits-1, 64), 64) // what Format wrote parses
	return rounded
}

// SameWork returns an error if two cases both count their work, and differently.
func SameWork(before, after *Case) error {
	for _, unit := range []string{Flops, Bytes} {
		was, err := before.Work(unit)
		if err != nil {
			return err
		}
		is, err := after.Work(unit)
		if err != nil {
			return err
		}
		if !(math.Abs(was-is) <= before.Rounding*was+after.Rounding*is) && len(before.Values(unit)) > 0 && len(after.Values(unit)) > 0 {
			return fmt.Errorf("its work changed from %.0f to %.0f %s", was, is, unit)
		}
	}
	return nil
}
