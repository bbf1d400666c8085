package job

import (
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/progress"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// An Outcome says how the cases fared, for a command that measures or reads them and
// gives no verdict.
type Outcome struct {
	Failed     bool // a case failed, or computed a wrong result
	Incomplete bool // samples that were asked for are lacking
	Measured   bool // Add has seen a case with usable samples
}

// Add takes in the results of a run, which may be nil. A case that was measured and later
// skipped, as when another process takes the memory, leaves the run incomplete.
func (o *Outcome) Add(set *result.Set, log *progress.Log) {
	if set == nil {
		return
	}
	o.Failed = o.Failed || HasFailure(set)
	o.Measured = o.Measured || hasMeasured(set)
	for _, c := range set.Cases {
		if c.Skip != "" && len(c.Samples) > 0 {
			log.Printf("%s was skipped after %s; measure it again when the device is free", c.Name, plural.Count(len(c.Samples), "sample"))
			o.Incomplete = true
		}
	}
}

// HasFailure reports whether any case of a set failed. The set may be nil.
func HasFailure(set *result.Set) bool {
	return set != nil && slices.ContainsFunc(set.Cases, func(c *result.Case) bool { return c.Failure != "" })
}

func hasMeasured(set *result.Set) bool {
	return set != nil && slices.ContainsFunc(set.Cases, (*result.Case).Measured)
}

// hasSampleOrFailure reports whether a run got far enough to be judged.
func hasSampleOrFailure(set *result.Set) bool {
	return slices.ContainsFunc(set.Cases, func(c *result.Case) bool { return len(c.Samples) > 0 || c.Failure != "" })
}

// FailAll marks every case of a run that broke off as failed, unless one has failed already.
// Benchmark text has no other way to say that a GPU stopped working.
func FailAll(set *result.Set, reason string) {
	if HasFailure(set) {
		return
	}
	for _, c := range set.Cases {
		if c.Skip == "" {
			c.Failure = result.OneLine(reason)
		}
	}
}
