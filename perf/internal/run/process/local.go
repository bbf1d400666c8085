package process

import (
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

// Local is this machine.
type Local struct{}

// Name implements Host.
func (Local) Name() string { return machine.Name() }

// Lock implements Host.
func (Local) Lock(ctx context.Context, name string, waiting func(path string)) (func(), error) {
	return lock.Acquire(ctx, name, waiting)
}

// Start implements Host.
func (Local) Start(p Program) (*Process, error) {
	if p.InPlace {
		return startInPlace()
	}
	cmd, err := workerCommand(p)
	if err != nil {
		return nil, err
	}
	output, sink := io.Pipe()
	cmd.Stdout = sink
	cmd.Stderr = sink
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	started := make(chan error)
	go func() {
		// Linux kills the worker when the thread that started it ends, so this goroutine
		// keeps its thread until the worker has exited.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := start(cmd, p.Batch)
		started <- err
		if err == nil {
			sink.CloseWithError(wait(cmd))
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	kill := func() { killGroup(cmd.Process) }
	return &Process{Input: input, Output: output, Kill: kill}, nil
}

// workerCommand returns the command that runs a program as a worker.
func workerCommand(p Program) (*exec.Cmd, error) {
	path := p.Path
	if path == "" {
		self, err := os.Executable()
		if err != nil {
			return nil, fmt.Errorf("find this program's file: %w", err)
		}
		path = self
	}
	cmd := exec.Command(path, p.Args...)
	cmd.Dir = p.Dir
	// The runner's GOMAXPROCS is no reason to measure on fewer threads.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "GOMAXPROCS=") })
	cmd.Env = append(cmd.Env, p.Env...)
	cmd.Env = append(cmd.Env, protocol.Variable+"="+protocol.Version)
	cmd.SysProcAttr = workerAttributes()
	cmd.WaitDelay = time.Second // a child of the worker may keep its output open
	return cmd, nil
}

// start must be called on a locked thread, because the worker inherits that thread's scheduling policy.
func start(cmd *exec.Cmd, batch bool) error {
	if batch {
		restore := scheduleAsBatch()
		defer restore()
	}
	return cmd.Start()
}

// wait returns how the worker ended, after killing any processes that it has left behind.
func wait(cmd *exec.Cmd) error {
	err := cmd.Wait()
	killGroup(cmd.Process)
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil // the worker itself exited with status 0
	}
	return err
}

// Serve answers requests with this program's families. perf.Worker sets it.
var Serve func(in io.Reader, out io.Writer) error

// startInPlace runs Serve in a goroutine. That cannot be killed, so Kill only stops listening to it.
func startInPlace() (*Process, error) {
	if Serve == nil {
		return nil, errors.New("the package needs a TestMain that calls perf.Main")
	}
	requests, input := io.Pipe()
	output, sink := io.Pipe()
	go func() {
		err := Serve(requests, sink)
		sink.CloseWithError(err)
		_ = requests.Close() // a pipe's Close cannot fail
	}()
	abandon := func() { sink.CloseWithError(errors.New("abandoned")) }
	return &Process{Input: input, Output: output, Kill: abandon}, nil
}
