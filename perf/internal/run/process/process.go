// Package process starts workers and takes locks. A Host does that on some machine: Local on
// this one, and the hosts of package launcher on those of other ranks. RunOnce runs a program
// that is no worker to its end.
package process

import (
	"cmp"
	"context"
	"io"
)

// A Host is this machine, or that of another rank under a launcher.
type Host interface {
	Name() string
	Start(p Program) (*Process, error)
	// Lock is lock.Acquire on that machine.
	Lock(ctx context.Context, name string, waiting func(path string)) (release func(), err error)
}

// A Kind says how a program gives samples.
type Kind int

// The kinds of program.
const (
	Worker       Kind = iota // it uses the harness, and answers requests
	GoBenchmarks             // a test binary with ordinary Benchmark functions
	TestBinary               // one of those two; starting it shows which
	Command                  // any command line
)

// A Program is something that gives samples.
type Program struct {
	Kind Kind   `json:",omitempty"`
	Name string // for messages; default: Path
	Path string // default: the running binary
	Args []string
	Env  []string // further variables
	Dir  string
	// Results is the file that a Command writes its results to; default: standard output.
	Results string `json:",omitempty"`
	// CaseName is what the user calls a Command. It may be empty.
	CaseName string `json:",omitempty"`
	// InPlace runs the worker as a goroutine of the running process instead of as a new
	// process. A rank needs that for MPI, which only the launched process can use.
	InPlace bool
	// Batch starts the worker under SCHED_BATCH, so that a thread which wakes does not take
	// the core of one that is running. Go's runtime wakes a thread all the time, for some
	// milliseconds after a process has been idle.
	Batch bool
}

func (p Program) String() string { return cmp.Or(p.Name, p.Path, "this program") }

// A Process is a worker that has been started.
type Process struct {
	Input io.WriteCloser
	// Output is standard output and standard error together. It ends with io.EOF if the
	// worker exited with status 0, and otherwise with an error that says how it ended.
	Output io.Reader
	Kill   func()
}
