package upgrade

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/gate"
	"github.com/kernelgate/kernelgate/perf/internal/result"
)

// A Confounder is something besides the driver that differs between the sides.
type Confounder struct {
	Key, Old, New string
	Blocks        bool // it can move the numbers
	Accepted      bool // by the user, all the same
	Places        []result.Place
}

var (
	// These come with the driver, or say nothing of the machine.
	ignored = []string{
		result.Driver, "cuda", "cuda-path", "nvml", "pkg", "date", "recording", result.Sampling, result.Telemetry, Stage, Margin, Packages,
	}
	// A side that lacks one of these cannot show that it stayed as it was.
	vital = slices.Concat(result.GPUSettings, []string{result.Kernel, result.Binary})
)

const notRecorded = "not recorded"

// harmless keys cannot move the numbers. Persistence only hastens a driver's start.
func harmless(key string, sameGPU bool) bool {
	return key == result.Persistence || strings.HasSuffix(key, "-path") || key == result.Host && sameGPU
}

// settings has each key's known values.
func settings(s *result.Set) map[string]string {
	values := map[string][]string{}
	var last result.Config
	for _, c := range s.Cases {
		for _, sample := range c.Samples {
			if maps.Equal(last, sample.Config) {
				continue
			}
			last = sample.Config
			for key, value := range last {
				if value != result.Unknown && !slices.Contains(values[key], value) {
					values[key] = append(values[key], value)
				}
			}
		}
	}
	joined := map[string]string{}
	for key, all := range values {
		slices.Sort(all)
		joined[key] = strings.Join(all, " and ")
	}
	return joined
}

func (r *Report) confound(was, is Unit) {
	add := func(key, old, current string, blocks bool) {
		i := slices.IndexFunc(r.Confounders, func(c Confounder) bool { return c.Key == key && c.Old == old && c.New == current })
		if i < 0 {
			i, r.Confounders = len(r.Confounders), append(r.Confounders, Confounder{Key: key, Old: old, New: current, Blocks: blocks})
		}
		r.Confounders[i].Places = append(r.Confounders[i].Places, is.Place)
	}
	before, after := settings(was.Set), settings(is.Set)
	if len(before) > 0 && !slices.ContainsFunc(is.Cases, (*result.Case).Measured) {
		return // its cases say why
	}
	sameGPU := was.Key() == was.DeviceID && was.DeviceID == is.DeviceID
	keys := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)), vital)
	slices.Sort(keys)
	var unrecorded []string
	for _, key := range slices.Compact(keys) {
		old, current := before[key], after[key]
		switch {
		case slices.Contains(ignored, key):
		case old == "" && current == "":
			if before[result.Backend] != device.CPU || !slices.Contains(result.GPUSettings, key) {
				unrecorded = append(unrecorded, key)
			}
		case old == current:
		case old != "" && current != "" || slices.Contains(vital, key):
			add(key, cmp.Or(old, notRecorded), cmp.Or(current, notRecorded), !harmless(key, sameGPU))
		default:
			r.note("only one side recorded " + key)
		}
	}
	if unrecorded != nil {
		r.note("neither side recorded " + strings.Join(unrecorded, ", "))
	}
	for _, c := range measured(was.Set, is.Set) {
		add(c.Key, c.Old, c.New, true)
	}
}

// measured finds what telemetry shows. No query tells that clocks are locked.
func measured(before, after *result.Set) (found []Confounder) {
	typical := func(s, other *result.Set, unit string) (float64, bool) {
		var values []float64
		for _, c := range s.Cases {
			if v, ok := result.Typical(unit, c.Values(unit)); ok && other.Find(c.ID) != nil {
				values = append(values, v)
			}
		}
		return result.Typical(unit, values)
	}
	const tolerance = 0.02
	for _, unit := range []string{result.SMClock, result.MemoryClock, result.Lanes, result.NewECCErrors} {
		old, known := typical(before, after, unit)
		if current, ok := typical(after, before, unit); ok && known && math.Abs(current-old) > tolerance*old {
			found = append(found, Confounder{Key: strings.ToLower(unit), Old: fmt.Sprint(old), New: fmt.Sprint(current)})
		}
	}
	old, current := gate.Disturbances(before), gate.Disturbances(after)
	for _, unit := range []string{result.OtherProcesses, result.ClockEvents} {
		if old[unit]+current[unit] != "" {
			found = append(found, Confounder{Key: unit, Old: cmp.Or(old[unit], "none"), New: cmp.Or(current[unit], "none")})
		}
	}
	return found
}
