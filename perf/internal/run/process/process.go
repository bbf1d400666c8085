// Package process starts workers and takes locks on one machine.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/sys/lock"
	"github.com/kernelgate/kernelgate/perf/internal/sys/machine"
)

// A Host is this machine, or that of another rank under a launcher.
type Host interface {
	Name() string
	Start(p Program) (*Process, error)
	// Lock is lock.Acquire on that machine.
	Lock(ctx context.Context, name string, waiting func(path string)) (release func(), err error)
}

// A Program is a binary that can serve as a worker.
type Program struct {
	Name     string // for messages; default: Path
	Path     string // default: the running binary
	Args     []string
	Env      []string // further variables
	Dir      string
	Optional bool // left out, not an error, if it does not use the harness
	// InPlace serves in the running process, which may hold MPI, instead of a new one.
	InPlace bool
	// Batch keeps a thread that wakes from taking the core of one that runs. For some
	// milliseconds after a process has been idle, Go's runtime wakes one all the time.
	Batch bool
}

func (p Program) String() string { return cmp.Or(p.Name, p.Path, "this program") }

// A Process is a worker that has been started.
type Process struct {
	Input io.WriteCloser
	// Output ends with io.EOF if the worker ended happily, and else with how it did.
	Output io.Reader
	Kill   func()
}

// Serve answers requests with this program's families. perf.Worker sets it.
var Serve func(in io.Reader, out io.Writer) error

// Local is this machine.
type Local struct{}

// Name implements Host.
func (Local) Name() string { return machine.Name() }

// Lock implements Host.
func (Local) Lock(ctx context.Context, name string, waiting func(path string)) (func(), error) {
	return lock.Acquire(ctx, name, waiting)
}

// Start implements Host.
func (Local) Start(p Program) (_ *Process, err error) {
	if p.InPlace {
		return startInPlace()
	}
	if p.Path == "" {
		if p.Path, err = os.Executable(); err != nil {
			return nil, fmt.Errorf("find this program's file: %w", err)
		}
	}
	cmd := exec.Command(p.Path, p.Args...)
	cmd.Dir = p.Dir
	// The runner's GOMAXPROCS is no reason to measure on fewer threads.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "GOMAXPROCS=") })
	cmd.Env = append(append(cmd.Env, p.Env...), protocol.Variable+"="+protocol.Version)
	cmd.SysProcAttr = isolated()
	cmd.WaitDelay = time.Second
	output, sink := io.Pipe()
	cmd.Stdout, cmd.Stderr = sink, sink
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // the worker is killed when the thread that started it ends
		defer runtime.UnlockOSThread()
		restore := func() {}
		if p.Batch {
			restore = scheduleAsBatch()
		}
		err := cmd.Start()
		restore()
		if started <- err; err == nil {
			err := cmd.Wait()
			killGroup(cmd.Process) // whatever it has started
			if errors.Is(err, exec.ErrWaitDelay) {
				err = nil
			}
			sink.CloseWithError(err)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return &Process{Input: input, Output: output, Kill: func() { killGroup(cmd.Process) }}, nil
}

// startInPlace's worker cannot be killed, only abandoned.
func startInPlace() (*Process, error) {
	if Serve == nil {
		return nil, errors.New("the package needs a TestMain that calls perf.Main")
	}
	requests, input := io.Pipe()
	output, sink := io.Pipe()
	go func() {
		sink.CloseWithError(Serve(requests, sink))
		_ = requests.Close() // a pipe's Close cannot fail
	}()
	return &Process{Input: input, Output: output, Kill: func() { sink.CloseWithError(errors.New("abandoned")) }}, nil
}
