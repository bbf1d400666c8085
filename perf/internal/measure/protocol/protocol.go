// Package protocol is what a run and its worker processes say to each other:
// a Request on a line of the worker's standard input, then a Reply on a line of
// its standard output, after Marker. Anything else that a worker prints is a
// native library's or a crash's.
package protocol

import (
	"cmp"
	"slices"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

const (
	// Variable is set to Version in a worker's environment.
	Variable = "KERNELGATE_WORKER"
	// Version rises when an older worker would misread a request.
	Version = "2"
	Marker  = "\x1ekernelgate\x1e"
)

// An Op is what a Request asks for.
type Op string

// The operations.
const (
	Identify Op = "identify" // describe the device, and leave it undisturbed
	Examine  Op = "examine"  // the machine, for doctor
	Inspect  Op = "inspect"  // fails if a GPU is busy or throttled
	List     Op = "list"     // the cases of Target.Backend
	Open     Op = "open"     // the device, for the operations below
	Join     Op = "join"     // instead of Open: take a Seat among the ranks of a World
	Ceilings Op = "ceilings"
	Measure  Op = "measure" // one sample of one case

	// These take one sample in turns with another worker.
	Prepare Op = "prepare" // set a case up and keep it; the Sample only says how long a launch takes
	Turn    Op = "turn"    // time a batch, and fall idle
	Finish  Op = "finish"  // read the telemetry after one more, and free the case

	// These two arrive while a worker is busy with another.
	Agreed   Op = "agreed"    // the largest of the Words that the workers sent
	RollCall Op = "roll-call" // its ranks' Progress
)

// A Target chooses a device.
type Target struct {
	Backend string // or Auto, until it has been identified
	Device  string // a GPU's index or UUID
	Threads int    // of a CPU; 0 means all
	ISA     string
	Memory  int64      // the most that a case may take on a CPU; 0 means what is free
	World   comm.World // that the suites are for
	Model   mlp.Model

	NoTelemetry bool
}

// A Seat is the ranks that one worker holds.
type Seat struct {
	Rank, Ranks int // the first, and how many
	OnNode      int // ranks that share the machine's memory
}

// Auto is the backend that means a GPU if there is one.
const Auto = "auto"

// A Request asks a worker to do one thing.
type Request struct {
	Op     Op
	Target Target
	// Names are the case to measure, or further cases to list if they parse.
	Names []string
	// Verify checks the result of the first launch and of the timed ones, and looks
	// for stalls.
	Verify bool
	Stalls sample.Stalling // what the run knows of the case
	// Conform tests the case and its Verify instead of taking a sample.
	Conform bool
	// Burden is work to add to each launch, as a share of its time.
	Burden float64
	// Twice skips a case unless there is room for it twice.
	Twice bool
	Slice sample.Slice

	World  comm.World
	Tuning comm.Tuning
	Seat   Seat
	Words  []int64
}

// A Reply answers a Request. A worker also sends an empty one when it starts.
type Reply struct {
	Error string
	Rank  int // that had the Error
	// Broken says that the other ranks have not heard of it, and may wait for ever.
	Broken bool

	// A reply with one of these is not the last to its request.
	Words    []int64 // to be Agreed on
	Progress []int64

	Devices  []device.Info // the device, then the other GPUs
	Findings []Finding
	Cases    []Case
	Refused  map[string]string // why each of Request.Names is not a case
	Build    map[string]string // configuration lines that describe the program, with its Cases
	Ceilings sample.Ceilings

	Skip      string
	Sample    sample.Sample
	Timing    sample.Timing // of a Turn
	Copies    int
	Libraries map[string]string
	Telemetry map[string]float64 // by unit, with the kernels' registers

	// Verified says how the timed launches passed Verify, and Rejection why they did
	// not pass as they were. Both are empty unless the request asked to verify.
	Verified  result.Trait
	Unwatched bool // see result.Unwatched
	Rejection string
	// BusyThread says that the case left a thread running, so the worker can measure no other.
	BusyThread bool
}

// Merge returns the reply that speaks for all of a world's workers. A rank that
// only heard of another's failure or skip has an empty one. Of their telemetry the worst counts.
func Merge(replies []Reply) Reply {
	i := slices.IndexFunc(replies, func(r Reply) bool { return r.Error != "" })
	if i < 0 {
		i = slices.IndexFunc(replies, func(r Reply) bool { return r.Skip != "" })
	}
	if i >= 0 {
		return replies[i]
	}
	merged := replies[0]
	for _, r := range replies[1:] {
		merged.Rejection = cmp.Or(merged.Rejection, r.Rejection)
		merged.Unwatched = merged.Unwatched && r.Unwatched
		for unit, v := range merged.Telemetry {
			if theirs, ok := r.Telemetry[unit]; ok {
				merged.Telemetry[unit] = result.Worse(unit, v, theirs)
			}
		}
	}
	return merged
}

// A Finding is something that the machine has or lacks.
type Finding struct{ Topic, Text string }

// A Case is what a run needs to know of a perf.Case.
type Case struct {
	Pkg, Name          string
	Listed             bool // in the full suite, not only found by its name
	InSuite            bool // the full one for its own world
	Quick              bool
	OnRequest          string
	Flops, Bytes       int64
	Precision          device.Type
	Memory, HostMemory int64
	Devices            int
	Bus                float64
	Samples            int64
	Tuning             comm.Tuning
}

// World is the ranks that the case runs on.
func (c Case) World() comm.World { return comm.WorldOf(c.Name) }
