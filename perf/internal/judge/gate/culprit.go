package gate

import (
	"maps"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// incidental keys may differ while two runs are still in the same environment. A host's
// operating system is what turns cancel out, and its hardware is checked apart.
var incidental = slices.Concat(expected, []string{result.Kernel, result.Persistence, result.Class, result.CPU, result.BuildFlags})

// Recording is the configuration of a case's newest sample, or nil.
func Recording(c *result.Case) result.Config {
	if c == nil || len(c.Samples) == 0 {
		return nil
	}
	return c.Samples[len(c.Samples)-1].Config
}

// environmentChanges lists the drivers, libraries, toolchains and settings that both
// sides of a case record, and differently.
func (c Case) environmentChanges() (changes []string) {
	was := Recording(c.Earlier)
	is := Recording(c.Latest)
	for _, key := range slices.Sorted(maps.Keys(is)) {
		matters := !slices.Contains(incidental, key) && !strings.HasSuffix(key, "-path")
		known := was[key] != "" && was[key] != result.Unknown && is[key] != result.Unknown
		if matters && known && was[key] != is[key] {
			changes = append(changes, change(key, []string{was[key]}, []string{is[key]}))
		}
		// A recording without a toolchain is from a release that did not list these either.
		if strings.HasPrefix(key, result.SharedObject) && was[key] == "" && was[result.Toolchain] == "" {
			changes = append(changes, "the baseline does not say which "+strings.TrimPrefix(key, result.SharedObject)+" it used")
		}
	}
	return changes
}

// sameBuild reports whether one program measured both sides of a case.
func (c Case) sameBuild() bool {
	was := Recording(c.Earlier)
	is := Recording(c.Latest)
	for key, digest := range is {
		if strings.HasPrefix(key, result.SharedObject) && was[key] != "" && was[key] != digest {
			return false
		}
	}
	return was[result.Binary] != "" && was[result.Binary] != result.Unknown && was[result.Binary] == is[result.Binary]
}

// attribute says what got slower, as far as one comparison can.
func (c *Case) attribute() {
	switch {
	case c.Verdict != Slower:
	case c.sameBuild():
		c.Culprit = Machine
	case c.Basis == Turns && c.environmentChanges() == nil:
		c.Culprit = Code
	default:
		c.Culprit = Unknown
	}
}
