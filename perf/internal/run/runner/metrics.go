package runner

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

// addSample appends a worker's measurement to a case, without a configuration, unless it
// cannot be true. It notes what the measurement says of the libraries and of stalls.
func (r *Runner) addSample(to *result.Case, c Case, m protocol.Reply, attempt int) error {
	if err := result.CheckValue(m.Sample.Nanoseconds, result.Time); err != nil {
		return err
	}
	if err := checkRate(c.Case, m, r.devices[0], r.ceilings); err != nil {
		return err
	}
	r.configure(m.Libraries)
	if m.Sample.Stalls {
		r.stalling[c.ID()] = sample.DoesStall
	}
	to.Rejection = cmp.Or(to.Rejection, result.OneLine(printable(m.Rejection)))
	to.Samples = append(to.Samples, result.Sample{
		Iterations: m.Sample.Launches, Values: values(c.Case, m, r.devices[0], r.ceilings), Attempt: attempt,
	})
	return nil
}

// Recall has the cases timed as their rows in a baseline were.
func (r *Runner) Recall(baseline *result.Set) {
	for _, c := range baseline.Cases {
		if c.Has(result.Stalls) {
			r.stalling[c.ID] = sample.DoesStall
		} else if c.Verified() != "" {
			r.stalling[c.ID] = sample.DidNotStall
		}
	}
}

// values turns a worker's measurement into a result line.
func values(c protocol.Case, m protocol.Reply, info device.Info, ceilings sample.Ceilings) []result.Value {
	ns := m.Sample.Nanoseconds
	flops, bytes := float64(c.Flops), float64(c.Bytes)
	onOneDevice := c.HostMemory == 0 && c.Devices < 2 && c.World().Ranks == 0
	inCache := onOneDevice && c.Memory > 0 && c.Memory <= info.Cache/int64(max(m.Copies, 1))
	var line []result.Value
	add := func(wanted bool, v float64, unit string) {
		if wanted {
			line = append(line, result.Value{Value: v, Unit: unit})
		}
	}
	add(true, result.Round(ns, 6), result.Time)
	add(flops > 0, result.Round(flops/ns, 5), result.FlopRate)
	add(bytes > 0, result.Round(bytes/ns, 5), result.ByteRate)
	add(c.Bus > 0, result.Round(bytes/ns, 5), result.AlgRate)
	add(c.Bus > 0, result.Round(c.Bus*bytes/ns, 5), result.BusRate)
	add(c.Samples > 0, result.Round(1e9*float64(c.Samples)/ns, 6), result.SampleRate)
	share, fits := rooflineShare(c, m, info, ceilings)
	add(fits, result.Round(100*share, 3), result.Roofline)
	add(true, flops, result.Flops)
	add(true, bytes, result.Bytes)
	add(c.Memory > 0 && c.World().Ranks == 0, flag(inCache), result.InCache)
	add(m.Copies > 1, float64(m.Copies), result.Copies)
	if hasRoof(c) && ceilings.Launch > 0 {
		add(true, flag(ns < 2e9*ceilings.Launch), result.LaunchBound)
	}
	add(m.Sample.Discarded > 0, float64(m.Sample.Discarded), result.Discarded)
	add(m.Verified != "", 1, string(m.Verified))
	add(m.Unwatched, 1, string(result.Unwatched))
	add(m.Sample.Stalls, 1, string(result.Stalls))
	add(m.BusyThread, 1, string(result.BusyThread))
	for _, unit := range result.TelemetryUnits {
		v, ok := m.Telemetry[unit]
		if unit == result.Watts || unit == result.Joules {
			v = result.Round(v, 3)
		}
		add(ok, v, unit)
	}
	for _, unit := range slices.Sorted(maps.Keys(m.Telemetry)) {
		add(strings.HasSuffix(unit, result.Registers), m.Telemetry[unit], unit)
	}
	return line
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
