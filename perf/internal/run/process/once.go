package process

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

const (
	// gracePeriod is how long a program has between SIGTERM and SIGKILL. A wrapper such as
	// srun or docker run needs it to end what it has started elsewhere.
	gracePeriod = 5 * time.Second
	// drainPeriod limits the wait for the last output, which a daemon may hold open.
	drainPeriod = time.Second
)

// An Exit is how a program ended.
type Exit struct {
	Elapsed time.Duration // from its start to its exit, by the wall clock
	Status  error         // nil for exit status 0
}

// RunOnce runs a program to its end, with no input. If ctx ends first, it ends the program and
// all processes below it, and returns the context's error. Any other error means that the
// program did not start.
func RunOnce(ctx context.Context, p Program, stdout, stderr io.Writer) (Exit, error) {
	if err := ctx.Err(); err != nil {
		return Exit{}, err
	}
	out, err := newOutputPipe(stdout)
	if err != nil {
		return Exit{}, err
	}
	defer out.close()
	messages := out
	if stderr != stdout {
		messages, err = newOutputPipe(stderr)
		if err != nil {
			return Exit{}, err
		}
		defer messages.close()
	}

	cmd := exec.Command(p.Path, p.Args...)
	cmd.Dir = p.Dir
	cmd.Env = append(cmd.Environ(), p.Env...)
	cmd.Stdout = out.writer
	cmd.Stderr = messages.writer
	cmd.SysProcAttr = sessionAttributes()

	// Linux signals the program when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return Exit{}, err
	}
	running.Store(cmd.Process, true)
	defer running.Delete(cmd.Process)
	exited := make(chan Exit, 1)
	go func() {
		status := cmd.Wait()
		exited <- Exit{Elapsed: time.Since(began), Status: status}
	}()

	select {
	case exit := <-exited:
		endSession(cmd.Process, 0) // what it left running would disturb the next sample
		return exit, nil
	case <-ctx.Done():
		endSession(cmd.Process, gracePeriod)
		return Exit{}, ctx.Err()
	}
}

// running has the *os.Process of each program that RunOnce is waiting for.
var running sync.Map

// KillRunning kills those programs, and all processes below them, for a run that has to exit at once.
func KillRunning() {
	for leader := range running.Range {
		endSession(leader.(*os.Process), 0)
	}
}

// An outputPipe copies what a program prints. With the pipes of package exec, the program would
// not seem to have ended until its last child had.
type outputPipe struct {
	reader, writer *os.File
	copied         chan struct{}
}

func newOutputPipe(to io.Writer) (*outputPipe, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("make a pipe: %w", err)
	}
	p := &outputPipe{reader: reader, writer: writer, copied: make(chan struct{})}
	go func() {
		defer close(p.copied)
		_, _ = io.Copy(to, reader) // it ends with the output, or at the deadline
	}()
	return p, nil
}

// close waits for the rest of the output.
func (p *outputPipe) close() {
	p.writer.Close()
	_ = p.reader.SetReadDeadline(time.Now().Add(drainPeriod)) // Linux's pipes all take one
	<-p.copied
	p.reader.Close()
}
