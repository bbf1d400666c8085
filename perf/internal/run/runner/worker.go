package runner

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

var (
	// errNotWorker is wrapped when a program exits with status 0 before it has greeted the run.
	errNotWorker = errors.New("its TestMain does not call perf.Main")
	errExited    = errors.New("its process ended")
)

const (
	// startTimeout is the watchdog's limit for starting a process or a driver.
	startTimeout = 30 * time.Second
	// exitTimeout limits the wait for a process to end. One that is stuck inside a driver
	// may outlast even SIGKILL.
	exitTimeout = 10 * time.Second
)

// A worker is the run's end of one worker process. It implements session.
type worker struct {
	process *process.Process
	replies chan string   // as JSON
	exited  chan struct{} // closed when the process's output has ended
	status  error         // valid once exited is closed; nil for exit status 0

	mutex  sync.Mutex // guards output
	output transcript
}

// startWorker starts a program on a host, and waits for the empty reply with which a worker greets.
func startWorker(ctx context.Context, host process.Host, p process.Program) (*worker, error) {
	started, err := host.Start(p)
	if err != nil {
		return nil, fmt.Errorf("start a worker: %w", err)
	}
	w := &worker{
		process: started,
		replies: make(chan string, 2), // room for a reply, and for the answer to a roll call
		exited:  make(chan struct{}),
	}
	go w.readOutput()
	if _, err := w.receive(ctx, startTimeout); err != nil {
		if errors.Is(err, errExited) && w.status == nil {
			err = errNotWorker
		}
		w.process.Kill()
		return nil, fmt.Errorf("start %s as a worker: %w", p, err)
	}
	return w, nil
}

// readOutput sorts the worker's lines into replies and other output, until the process ends.
func (w *worker) readOutput() {
	defer close(w.exited)
	lines := bufio.NewReader(w.process.Output)
	for {
		line, err := readLine(lines)
		text, reply, isReply := strings.Cut(line, protocol.Marker)
		w.mutex.Lock()
		w.output.add(text)
		w.mutex.Unlock()
		if isReply {
			select {
			case w.replies <- reply:
			default: // there are more replies than requests
			}
		}
		if err != nil {
			if !errors.Is(err, io.EOF) {
				w.status = err
			}
			return
		}
	}
}

func (w *worker) takeOutput() []string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	lines := w.output.lines
	w.output = transcript{}
	return lines
}

func (w *worker) ask(ctx context.Context, request protocol.Request, timeout time.Duration) (protocol.Reply, error) {
	w.send(request)
	return w.receive(ctx, timeout)
}

func (w *worker) send(request protocol.Request) {
	// This fails only if the worker has gone, and nextReply will then say why it did.
	_ = json.NewEncoder(w.process.Input).Encode(request)
}

// receive waits for a reply, and returns the reply's Error as an error. It is the watchdog:
// it kills a worker that has not replied within timeout.
func (w *worker) receive(ctx context.Context, timeout time.Duration) (protocol.Reply, error) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	reply, err := w.nextReply(limited)
	if err != nil && limited.Err() != nil {
		w.kill()
		if ctx.Err() != nil {
			return reply, ctx.Err()
		}
		return reply, process.HangError("it", timeout)
	}
	if err == nil && reply.Error != "" {
		return reply, errors.New(reply.Error)
	}
	return reply, err
}

// nextReply waits for a reply. It returns an error only if no readable reply comes, and leaves
// the reply's own Error to the caller.
func (w *worker) nextReply(ctx context.Context) (reply protocol.Reply, err error) {
	var line string
	select {
	case line = <-w.replies:
	case <-w.exited:
		if len(w.replies) == 0 {
			return reply, w.exitError()
		}
		line = <-w.replies // it replied just before it ended
	case <-ctx.Done():
		return reply, ctx.Err()
	}
	if err := json.Unmarshal([]byte(line), &reply); err != nil {
		return reply, fmt.Errorf("read a worker's reply: %w; something else in its process writes to standard output", err)
	}
	reply.Error = printable(reply.Error)
	reply.Skip = printable(reply.Skip)
	return reply, nil
}

// exitError says how the process ended, and quotes the line of its output that best explains why.
func (w *worker) exitError() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	status := "exit status 0"
	if w.status != nil {
		status = w.status.Error()
	}
	if status == "signal: killed" {
		status += "; the machine or its container may be out of memory"
	}
	if cause := w.output.cause(); cause != "" {
		return fmt.Errorf("%w (%s): %s", errExited, status, cause)
	}
	return fmt.Errorf("%w (%s)", errExited, status)
}

// stop closes the worker's input, which tells it to end, and kills it if it does not.
func (w *worker) stop() {
	_ = w.process.Input.Close() // exec.Cmd.Wait may have closed it already
	select {
	case <-w.exited:
	case <-time.After(exitTimeout):
		w.kill()
	}
}

// kill ends the process, and waits a limited time for it to go.
func (w *worker) kill() {
	w.process.Kill()
	select {
	case <-w.exited:
	case <-time.After(exitTimeout):
	}
}
