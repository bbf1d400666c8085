// Package protocol is what a run and its worker processes say to each other:
// a Request on a line of the worker's standard input, then a Reply on a line of
// its standard output, after Marker. Anything else that a worker prints is a
// native library's or a crash's.
package protocol

import (
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/sample"
)

const (
	// Variable is set to Version in a worker's environment.
	Variable = "KERNELGATE_WORKER"
	// Version rises when an older worker would misread a request.
	Version = "1"
	Marker  = "\x1ekernelgate\x1e"
)

// An Op is what a Request asks for.
type Op string

// The operations.
const (
	Identify Op = "identify" // describe the device, and leave it undisturbed
	Examine  Op = "examine"  // the machine, for doctor
	List     Op = "list"     // the cases of Target.Backend
	Open     Op = "open"     // the device, for the operations below
	Ceilings Op = "ceilings"
	Measure  Op = "measure" // one sample of one case
)

// A Target chooses a device.
type Target struct {
	Backend string // or Auto, until it has been identified
	Device  string // a GPU's index or UUID
	Threads int    // of a CPU; 0 means all
	ISA     string
}

// Auto is the backend that means a GPU if there is one.
const Auto = "auto"

// A Request asks a worker to do one thing.
type Request struct {
	Op     Op
	Target Target
	// Names are the case to measure, or further cases to list if they parse.
	Names  []string
	Verify bool
}

// A Reply answers a Request. A worker also sends an empty one when it starts.
type Reply struct {
	Error string

	Devices  []device.Info // the device, then its peer if it has one
	Findings []Finding
	Cases    []Case
	Refused  map[string]string // why each of Request.Names is not a case
	Ceilings device.Ceilings

	Skip      string
	Sample    sample.Sample
	Copies    int
	Libraries map[string]string
}

// A Finding is something that the machine has or lacks.
type Finding struct{ Topic, Text string }

// A Case is what a run needs to know of a perf.Case.
type Case struct {
	Pkg, Name          string
	Listed             bool // in the full suite, not only parsed from a name
	Quick              bool
	OnRequest          string
	Flops, Bytes       int64
	Precision          device.Type
	Memory, HostMemory int64
	Devices            int
}
