// Package result holds samples and their environment, and converts them to and
// from Go benchmark text.
package result

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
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

// A LostRow is what a baseline still knows of a row that has gone from its files. It is
// empty for the rows of a recording that did not list its cases.
type LostRow struct {
	Family ID // the case's, with only its family for a name
	File   string
	Key    string // of the case's ID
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
	SameProcesses  = "same-processes" // those that hold MPI
	// ROCm is the backend in logs from AMD's GPUs.
	ROCm = "rocm"
	// ImportedFrom names the other tool's format that a sample was read from.
	// Those hold one value a case, so the margin alone judges it.
	ImportedFrom = "imported-from"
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
	// Attempt counts from 0. Later attempts measure a suspect again.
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
	var last uintptr // of the map, which neighbours mostly share
	for _, c := range cases {
		for i := range c.Samples {
			config := c.Samples[i].Config
			if at := reflect.ValueOf(config).Pointer(); at != last {
				last = at
				if v := config[key]; v != "" && (values == nil || v != values[len(values)-1]) {
					values = append(values, v)
				}
			}
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// Imported reports whether a sample came from another tool's format. c may be nil.
func (c *Case) Imported() bool { return c != nil && len(c.Settings(ImportedFrom)) > 0 }

// Measured reports whether the case has samples and nothing against them.
func (c *Case) Measured() bool { return len(c.Samples) > 0 && c.Failure == "" && c.Skip == "" }

// A Set is the cases of one run, file or baseline. The zero value is empty.
type Set struct {
	Cases []*Case // in order of first appearance
	// Better holds declared directions, Higher or Lower, by unit.
	Better map[string]string
	// Aborted says why the run is known not to have finished; else it is empty.
	Aborted string
	// Lost are the rows that a baseline was recorded with, and no longer has.
	Lost []LostRow
	byID map[ID]*Case
}

// Find returns a case, or nil.
func (s *Set) Find(id ID) *Case { return s.byID[id] }

// Case returns a case, which it adds if it is absent.
func (s *Set) Case(id ID) *Case {
	if s.byID[id] == nil {
		if s.byID == nil {
			s.byID = map[ID]*Case{}
		}
		s.byID[id] = &Case{ID: id}
		s.Cases = append(s.Cases, s.byID[id])
	}
	return s.byID[id]
}

// Names lists the names of the cases.
func (s *Set) Names() []string {
	names := make([]string, len(s.Cases))
	for i, c := range s.Cases {
		names[i] = c.Name
	}
	return names
}

// Filter returns the cases that keep accepts. They share their samples with s.
func (s *Set) Filter(keep func(*Case) bool) *Set {
	kept := slices.DeleteFunc(slices.Clone(s.Cases), func(c *Case) bool { return !keep(c) })
	return s.of(kept, func(id ID) ID { return id })
}

// of returns a set like s, with copies of the cases under other names, which must differ.
func (s *Set) of(cases []*Case, rename func(ID) ID) *Set {
	out := &Set{Better: maps.Clone(s.Better), Aborted: s.Aborted, Lost: s.Lost}
	if len(cases) > 0 {
		out.Cases, out.byID = make([]*Case, len(cases)), make(map[ID]*Case, len(cases))
	}
	for i, c := range cases {
		own := *c
		own.ID = rename(c.ID)
		out.Cases[i], out.byID[own.ID] = &own, &own
	}
	return out
}

// Settings lists the distinct values that a configuration key has, sorted.
func (s *Set) Settings(key string) []string { return settings(s.Cases, key) }

// Reclass changes the class of the samples that have one. It is the only thing
// that modifies a Config, so the set must not share them with another.
func (s *Set) Reclass(class string) {
	for _, c := range s.Cases {
		for _, sample := range c.Samples {
			if sample.Config[Class] != "" {
				sample.Config[Class] = class
			}
		}
	}
}

// Order returns a comparison that sorts names as people do: m=8 before m=16.
// It serves one goroutine.
func Order() func(a, b ID) int {
	c := collate.New(language.Und, collate.Numeric)
	return func(a, b ID) int {
		return cmp.Or(c.CompareString(a.Name, b.Name), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Pkg, b.Pkg))
	}
}
