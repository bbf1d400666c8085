package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// Hardware lists the fields in which two cases' hardware differs, or in which
// one side is a mixture. A field that a side does not record is not compared.
func Hardware(before, after *result.Case) []string {
	differences := devices(before, after)
	// More cores would hide a regression, and fewer would pass for one.
	if was, is := before.Settings(result.Threads), after.Settings(result.Threads); differ(was, is) && usesAllThreads(before) {
		differences = append(differences, change(result.Threads, was, is))
	}
	return differences
}

// usesAllThreads is false for a case of several ranks, which have one thread each.
func usesAllThreads(c *result.Case) bool { return comm.WorldOf(c.Name).Ranks == 0 }

// devices is Hardware, whatever the number of threads.
func devices(before, after *result.Case) []string {
	keys := []string{result.Backend, result.Class, result.Device}
	if !OnGPU(before) && !OnGPU(after) {
		keys = append(keys, result.CPU, result.CPUModel)
	}
	var differences []string
	for _, key := range keys {
		if was, is := before.Settings(key), after.Settings(key); differ(was, is) {
			differences = append(differences, change(key, was, is))
		}
	}
	return differences
}

func differ(was, is []string) bool {
	return len(was) > 1 || len(is) > 1 || len(was) == 1 && len(is) == 1 && was[0] != is[0]
}

// Mixture lists the fields in which a set has more than one kind of hardware. Each
// case may have its own number of threads.
func Mixture(s *result.Set) []string {
	keys := []string{result.Backend, result.Device}
	if !slices.ContainsFunc(s.Cases, OnGPU) {
		keys = append(keys, result.CPU, result.CPUModel)
	}
	var mixed []string
	for _, key := range keys {
		if values := s.Settings(key); len(values) > 1 {
			mixed = append(mixed, key+" "+quote(values))
		}
	}
	for _, c := range s.Cases {
		if values := c.Settings(result.Threads); len(values) > 1 && usesAllThreads(c) {
			return append(mixed, result.Threads+" "+quote(values))
		}
	}
	return mixed
}

// OtherHardware words a refusal to compare.
func OtherHardware(differences []string) string {
	slices.Sort(differences)
	return "other hardware (" + strings.Join(slices.Compact(differences), "; ") +
		"); record a baseline for this machine, or compare anyway with --any-hardware"
}

// OnGPU reports whether a case was measured on one.
func OnGPU(c *result.Case) bool { return backend.OfCase(c).OnGPU }

func change(key string, was, is []string) string {
	return fmt.Sprintf("%s was %s, is %s", key, quote(was), quote(is))
}

func quote(values []string) string {
	if len(values) == 0 {
		return "not recorded"
	}
	return `"` + strings.Join(values, `" and "`) + `"`
}
