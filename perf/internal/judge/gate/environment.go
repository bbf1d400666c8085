package gate

import (
	"maps"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// expected are the keys that differ between any two runs.
var expected = []string{"pkg", "date", result.Commit, result.FromCommit, "recording", result.Host, result.DeviceID, result.Binary, result.Telemetry, result.Sampling, "upgrade", "upgrade-attempt"}

// environment notes what else changed, and what the samples do not tell.
func environment(before, after *result.Set) []string {
	keys := map[string]bool{}
	for _, c := range after.Cases {
		if len(c.Samples) > 0 {
			for key := range c.Samples[len(c.Samples)-1].Config {
				keys[key] = !slices.Contains(expected, key)
			}
		}
	}
	var notes []string
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if !keys[key] {
			continue
		}
		if was, is := before.Settings(key), after.Settings(key); len(was) > 0 && !slices.Equal(was, is) {
			notes = append(notes, change(key, was, is))
		}
	}
	return append(notes, Doubts(before, after)...)
}

// Doubts say what the samples do not tell.
func Doubts(before, after *result.Set) (notes []string) {
	for _, s := range []*result.Set{before, after} {
		if len(s.Settings(result.Device))+len(s.Settings(result.CPU)) == 0 {
			notes = append(notes, "the hardware was not checked: a side does not name it")
		}
	}
	if len(before.Settings(result.CPU)) > 0 && len(before.Settings(result.CPUModel)) == 0 && !slices.ContainsFunc(after.Cases, OnGPU) && len(after.Settings(result.CPUModel)) > 0 {
		notes = append(notes, "the old side names its processor without its family and model, so it may be of another generation; record it again")
	}
	for _, s := range []*result.Set{before, after} {
		if sampling := s.Settings(result.Sampling); slices.Contains(sampling, result.SameProcesses) {
			notes = append(notes, "a rank can start MPI only once, so the cases that MPI carries were sampled again in the same processes, with new buffers and spread over time")
		} else if !slices.Equal(sampling, []string{result.FreshProcesses}) {
			notes = append(notes, "cannot tell that the samples came from separate processes; those of one process (-count) understate the noise")
		}
	}
	for _, state := range after.Settings(result.Telemetry) {
		if reason, none := strings.CutPrefix(state, result.NoTelemetry); none {
			notes = append(notes, "there is no telemetry"+reason)
		}
	}
	return slices.Compact(notes)
}
