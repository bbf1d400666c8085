// Package result holds samples and their environment, and converts them to and
// from Go benchmark text.
//
// A Set has Cases, a Case has Samples, and a Sample has Values and a Config. Read parses
// text into a Set, and a Writer prints one. Decode and Lines read any text file that a
// user names, and the readers of other formats build on them.
package result

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/kernelgate/kernelgate/perf/internal/data/casename"
)

// An ID identifies a case.
type ID struct {
	Pkg  string // its pkg line; empty if there was none
	Name string // without "Benchmark"
}

// Family is the name up to its first slash.
func (id ID) Family() string { return casename.Name(id.Name).Family() }

// Key is a short digest of the ID.
func (id ID) Key() string {
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(id.Pkg+" "+id.Name)))
}

// Config holds configuration lines. Samples share one, so it is never modified.
type Config map[string]string

// Configuration keys that the gate reads.
const (
	Backend = "backend"
	Class   = "class"
	Device  = "device"
	CPU     = "cpu"
	Threads = "threads"
	// CPUModel tells apart processors that share a name, as "AMD EPYC" does for three generations.
	CPUModel = "cpu-model"
	// Sampling has the value FreshProcesses when each of a case's samples is
	// known to come from a process of its own.
	Sampling       = "sampling"
	FreshProcesses = "fresh-processes"
	SameProcesses  = "same-processes" // the processes hold MPI, and so cannot be restarted
	// ROCm is the backend in logs from AMD's GPUs.
	ROCm = "rocm"
	// ImportedFrom names the other tool's format that a sample was read from.
	// Such formats hold one value for each case, so the margin alone judges those cases.
	ImportedFrom = "imported-from"

	// ProgramKind is set for samples that a program without the harness gave.
	ProgramKind  = "program-kind"
	GoBenchmarks = "go-benchmarks"
	Command      = "command"
	// CommandLine tells one command from another, without showing its arguments.
	CommandLine = "command-line"
	// VisibleGPUs has the value AllGPUs if such a program could use each of several GPUs.
	VisibleGPUs = "visible-gpus"
	AllGPUs     = "all"
)

// A Value is one measurement on a result line, in the unit that was written.
type Value struct {
	Value float64
	Unit  string
}

// A Sample is one result line.
type Sample struct {
	Iterations int
	Values     []Value
	Config     Config
	// Attempt counts from 0. Later attempts measure a suspected regression again.
	Attempt int
}

// Get returns the sample's value in a unit.
func (s Sample) Get(unit string) (float64, bool) {
	for _, v := range s.Values {
		if v.Unit == unit {
			return v.Value, true
		}
	}
	return 0, false
}

// A Case is everything known of one benchmark.
type Case struct {
	ID
	Samples []Sample
	Failure string // why it failed; empty if it did not
	Skip    string // why it was skipped; empty if it was not
	// Rejection is what Verify said after the timed launches, if it rejected them. Only
	// the run that measured the case has it.
	Rejection string
	// Rounding is the relative error of work counts that a spreadsheet has shortened.
	Rounding float64
}

// Values lists the values in a unit, from the samples that have one.
func (c *Case) Values(unit string) []float64 {
	var values []float64
	for i, s := range c.Samples {
		if v, ok := s.Get(unit); ok {
			if values == nil {
				values = make([]float64, 0, len(c.Samples)-i)
			}
			values = append(values, v)
		}
	}
	return values
}

// Settings lists the distinct values that a configuration key has, sorted.
func (c *Case) Settings(key string) []string { return settings([]*Case{c}, key) }

func settings(cases []*Case, key string) []string {
	var values []string
	var lastMap uintptr
	for _, c := range cases {
		for i := range c.Samples {
			// Neighbouring samples mostly share one map, which needs only one look-up.
			config := c.Samples[i].Config
			address := reflect.ValueOf(config).Pointer()
			if address == lastMap {
				continue
			}
			lastMap = address
			value := config[key]
			isRepeat := len(values) > 0 && value == values[len(values)-1]
			if value != "" && !isRepeat {
				values = append(values, value)
			}
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// Imported reports whether a sample came from another tool's format. c may be nil.
func (c *Case) Imported() bool { return c != nil && len(c.Settings(ImportedFrom)) > 0 }

// Measured reports whether the case has samples, and neither failed nor was skipped.
func (c *Case) Measured() bool { return len(c.Samples) > 0 && c.Failure == "" && c.Skip == "" }

// Order returns a comparison that sorts names as people do: m=8 before m=16.
// The comparison is not safe for concurrent use.
func Order() func(a, b ID) int {
	c := collate.New(language.Und, collate.Numeric)
	return func(a, b ID) int {
		return cmp.Or(c.CompareString(a.Name, b.Name), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Pkg, b.Pkg))
	}
}
