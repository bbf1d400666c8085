package upgrade

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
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
		result.Driver, "cuda", "cuda-path", "nvml", "pkg", "date", "recording", result.Sampling, result.Telemetry, Stage, AttemptKey, Margin, Bound, Packages,
		result.Toolchain, result.BuildFlags, result.FromCommit, // the binary stands for these
	}
	// The report says so if neither side recorded one of these.
	vital = slices.Concat(result.GPUSettings, []string{result.Kernel, result.Binary})
)

const notRecorded = "not recorded"

// harmless keys cannot move the numbers. Persistence only hastens a driver's start.
func harmless(key string, sameGPU bool) bool {
	return key == result.Persistence || strings.HasSuffix(key, "-path") || key == result.Host && sameGPU
}

// optional keys may be absent from one side without a change to the machine.
func optional(key string) bool { return key == result.Commit || key == result.CPUModel }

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

// confound excuses a library that one side lacks only if the cases were narrowed.
func (r *Report) confound(was, is Unit, narrowed bool) {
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
		case key == result.Commit && before[result.Binary] != "" && after[result.Binary] != "": // which says more
		case old == "" && current == "":
			if !backend.Of(before).OnHost || !slices.Contains(result.GPUSettings, key) {
				unrecorded = append(unrecorded, key)
			}
		case old == current:
		case old != "" && current != "" || slices.Contains(vital, key) || !narrowed && !optional(key):
			add(key, cmp.Or(old, notRecorded), cmp.Or(current, notRecorded), !harmless(key, sameGPU))
		default:
			r.note("only one side recorded " + key)
		}
	}
	if unrecorded != nil {
		r.note("neither side recorded " + strings.Join(unrecorded, ", "))
	}
	if strings.Contains(before[result.Driver]+after[result.Driver], " and ") {
		r.markIncomplete(fmt.Sprintf("one side's results of %s are from several drivers", is.Place))
	}
	if driver := before[result.Driver]; driver != "" && driver == after[result.Driver] && is.Config[Stage] != "" && backend.Of(after).OnGPU {
		add(result.Driver, driver, driver, true) // the installation did not take
	}
	// Without it a GPU that was throttled or busy before would clear a slow driver.
	if old, current := telemetryOf(was.Set), telemetryOf(is.Set); old == notRecorded || current == notRecorded {
		add(result.Telemetry, old, current, true)
	}
	for _, c := range measured(was.Set, is.Set) {
		add(c.Key, c.Old, c.New, true)
	}
}

// LacksTelemetry reports whether results are a GPU's, and have a case without a reading of its clock.
func LacksTelemetry(s *result.Set) bool {
	return slices.ContainsFunc(s.Cases, func(c *result.Case) bool {
		return c.Measured() && gate.OnGPU(c) && len(c.Values(result.SMClock)) == 0
	})
}

func telemetryOf(s *result.Set) string {
	if LacksTelemetry(s) {
		return notRecorded
	}
	return "recorded"
}

// measured finds what telemetry shows. No query tells that clocks are locked.
func measured(before, after *result.Set) (found []Confounder) {
	for _, unit := range []string{result.SMClock, result.MemoryClock, result.Lanes, result.NewECCErrors} {
		var olds, currents []float64
		worst, most := Confounder{}, 0.05 // one case's clock wanders more than the run's does
		differ := func(old, current, tolerance float64) (Confounder, bool) {
			return Confounder{Key: strings.ToLower(unit), Old: fmt.Sprint(old), New: fmt.Sprint(current)}, math.Abs(current-old) > tolerance*old
		}
		for _, was := range before.Cases {
			old, known := result.Typical(unit, was.Values(unit))
			if is := after.Find(was.ID); known && is != nil && len(is.Values(unit)) > 0 {
				current, _ := result.Typical(unit, is.Values(unit))
				olds, currents = append(olds, old), append(currents, current)
				if c, differs := differ(old, current, most); differs {
					c.New += " in " + was.Name
					worst, most = c, math.Abs(current-old)/max(old, 1)
				}
			}
		}
		old, _ := result.Typical(unit, olds)
		current, _ := result.Typical(unit, currents)
		if c, differs := differ(old, current, 0.02); differs {
			worst = c
		}
		if worst.Key != "" {
			found = append(found, worst)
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
