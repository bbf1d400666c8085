// Package formats reads other tools' result files, known by their content, as
// cases with our names and units, and writes some of them. docs/importing.md has
// the mapping.
package formats

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
)

// A Kind is a format, by the name that convert --to and result.ImportedFrom have for it.
type Kind string

// The kinds.
const (
	Bench     Kind = "bench"
	Events    Kind = "go-test-json"
	USQCD     Kind = "usqcd"
	NCCLTests Kind = "nccl-tests"
	Tuner     Kind = "tuner"
	Adam      Kind = "adam"
	Grid      Kind = "grid"
	Telemetry Kind = "telemetry"
	SMI       Kind = "nvidia-smi"
)

// Options give what a file may not say. What it does say wins.
type Options struct {
	// Collectives name a log's unnamed tests in order; a single one serves for all.
	Collectives []string
	World       comm.World
	Node        string
	GPUs        int // in a poll of nvidia-smi
}

// A File is what was read. A table of the tuner's or of telemetry keeps its rows.
type File struct {
	Kind         Kind
	Name         string
	Measurements []ncclsweep.Measurement
	Summaries    []telemetry.Summary
	Warnings     []string // what was left out or assumed
	set          *result.Set
	failedOn     map[result.ID]result.Config // where a log's cases failed
}

// FromSet stands for results that came from elsewhere, such as a baseline.
func FromSet(set *result.Set, name string) *File { return &File{Kind: Bench, Name: name, set: set} }

// Set returns the file's rows as cases.
func (f *File) Set() (*result.Set, error) {
	switch {
	case f.Kind == Tuner:
		return tunerCases(f.Measurements, f.Name)
	case f.Summaries != nil:
		return telemetryCases(f.Summaries, f.Kind), nil
	}
	return f.set, nil
}

// A Part is the results of one place.
type Part struct {
	result.Place
	Config result.Config // with its first result
	*result.Set
}

// Parts splits Set by place. A case without samples goes with its neighbour, unless
// its place is known.
func (f *File) Parts() (parts []Part, err error) {
	set, err := f.Set()
	if err != nil {
		return nil, err
	}
	numbers := map[result.Place]int{}
	partOf := func(config result.Config) *Part {
		place := result.Place{Host: config[result.Host], DeviceID: config[result.DeviceID]}
		if _, seen := numbers[place]; !seen {
			numbers[place], parts = len(parts), append(parts, Part{place, config, &result.Set{Better: set.Better, Aborted: set.Aborted}})
		}
		return &parts[numbers[place]]
	}
	var last result.Config
	if i := slices.IndexFunc(set.Cases, func(c *result.Case) bool { return len(c.Samples) > 0 }); i >= 0 {
		last = set.Cases[i].Samples[0].Config
	}
	for _, c := range set.Cases {
		for _, s := range c.Samples {
			own := partOf(s.Config).Case(c.ID)
			own.Samples, last = append(own.Samples, s), s.Config
		}
		if config := f.failedOn[c.ID]; config != nil {
			last = config
		}
		if !c.Measured() {
			own := partOf(last).Case(c.ID)
			own.Failure, own.Skip = c.Failure, c.Skip
		}
	}
	return parts, nil
}

// Read takes any of the formats.
func Read(r io.Reader, name string, o Options) (*File, error) {
	if err := result.CheckSize(r, name); err != nil {
		return nil, err
	}
	kind, r, err := Recognise(r, name)
	if err != nil {
		return nil, err
	}
	return ReadAs(kind, r, name, o)
}

// ReadAs takes what Recognise returned.
func ReadAs(kind Kind, r io.Reader, name string, o Options) (f *File, err error) {
	f = &File{Kind: kind, Name: name, set: &result.Set{Better: map[string]string{}}, failedOn: map[result.ID]result.Config{}}
	switch kind {
	case Bench, Events:
		f.set, err = result.Read(r, name)
	case NCCLTests:
		err = f.readLog(r, o)
	case USQCD:
		err = f.readTable(r, usqcdFormat, usqcdReader(o))
	case Adam:
		err = f.readTable(r, adamFormat, adamReader(o))
	case Grid:
		err = f.readTable(r, gridFormat, readGridRow)
	case Tuner:
		f.Measurements, err = ncclsweep.Read(r, name)
	case Telemetry:
		f.Summaries, err = telemetry.Read(r, name)
	case SMI:
		f.Summaries, f.Warnings, err = telemetry.ReadLog(r, name, o.GPUs)
	}
	if err != nil {
		return nil, err
	}
	if len(f.set.Cases)+len(f.Measurements)+len(f.Summaries) == 0 {
		return nil, fmt.Errorf("%s: %w but for its header", name, result.ErrEmpty)
	}
	for i, s := range f.Summaries {
		if s.Node == result.Unknown {
			f.Summaries[i].Node = cmp.Or(o.Node, s.Node)
		}
	}
	return f, nil
}
