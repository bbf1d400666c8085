package fleet

import (
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// A Report is the judgement of a fleet. It has a case for each class that has it.
type Report struct {
	gate.Report
	Classes  []Class
	Outliers []Outlier // worst first
	Silent   []string  // expected nodes that sent nothing
	Watched  int       // GPUs with a telemetry summary
}

// A Class is GPUs that are each other's siblings.
type Class struct {
	Name        string
	GPUs        []result.Place
	Hosts       int
	HasBaseline bool
	Rows        []Row
}

// A Row is one case on every GPU of a class.
type Row struct {
	Case int // indexes the report's
	// Baseline is the change of the typical GPU against it, or NaN. Slower says
	// that this is a regression.
	Baseline float64
	Slower   bool
	Cells    []Cell // by GPU
}

// A Cell is one case on one GPU.
type Cell struct {
	Change  float32 // against its siblings; NaN without samples or siblings
	Verdict Mark
}

// A Mark is what is wrong in a Cell.
type Mark uint8

// The marks, worst last.
const (
	Fine Mark = iota
	Missing
	Slow
	Failed
)

// An Outlier is a GPU that is unlike its siblings.
type Outlier struct {
	result.Place
	Class    string    // empty if telemetry found it
	Findings []Finding // worst first
}

// A Finding is one thing that is wrong with a GPU.
type Finding struct {
	Case   string  // empty if telemetry found it
	Change float64 // infinite for a failure; 0 from telemetry
	Reason string
}
