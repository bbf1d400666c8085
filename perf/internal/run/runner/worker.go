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
	// errNotWorker is wrapped when a program ends happily without a greeting.
	errNotWorker = errors.New("its TestMain does not call perf.Main")
	errExited    = errors.New("its process ended")
)

const (
	// A process that is stuck inside a driver may outlast even SIGKILL.
	exitPatience = 10 * time.Second
	leastStart   = 30 * time.Second // the watchdog's limit for starting a process or a driver
)

// A worker is one process of a program.
type worker struct {
	process *process.Process
	replies chan string
	exited  chan struct{}
	status  error // valid once exited is closed

	mutex  sync.Mutex
	output transcript
}

// start returns when the worker has greeted.
func start(ctx context.Context, h process.Host, p process.Program) (*worker, error) {
	process, err := h.Start(p)
	if err != nil {
		return nil, fmt.Errorf("start a worker: %w", err)
	}
	// There is room for a reply and for the answer to a roll call.
	w := &worker{process: process, replies: make(chan string, 2), exited: make(chan struct{})}
	go w.listen()
	if _, err := w.receive(ctx, leastStart); err != nil {
		if errors.Is(err, errExited) && w.status == nil {
			err = errNotWorker
		}
		w.process.Kill()
		return nil, fmt.Errorf("start %s as a worker: %w", p, err)
	}
	return w, nil
}

// listen sorts the worker's lines into replies and other output.
func (w *worker) listen() {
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
			default: // nobody asked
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

// printed returns what the worker has printed since the last call.
func (w *worker) printed() []string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	lines := w.output.lines
	w.output = transcript{}
	return lines
}

func (w *worker) send(request protocol.Request) {
	_ = json.NewEncoder(w.process.Input).Encode(request) // next explains a worker that has gone
}

// next waits for a reply. Its error is never the reply's.
func (w *worker) next(ctx context.Context) (reply protocol.Reply, err error) {
	var line string
	select {
	case line = <-w.replies:
	case <-w.exited:
		if len(w.replies) == 0 {
			return reply, w.obituary()
		}
		line = <-w.replies
	case <-ctx.Done():
		return reply, ctx.Err()
	}
	if err := json.Unmarshal([]byte(line), &reply); err != nil {
		return reply, fmt.Errorf("read a worker's reply: %w; something else in its process writes to standard output", err)
	}
	reply.Error, reply.Skip = printable(reply.Error), printable(reply.Skip)
	return reply, nil
}

// ask is the watchdog: it kills a worker that has not replied within limit.
func (w *worker) ask(ctx context.Context, request protocol.Request, limit time.Duration) (protocol.Reply, error) {
	w.send(request)
	return w.receive(ctx, limit)
}

func (w *worker) receive(ctx context.Context, limit time.Duration) (protocol.Reply, error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	reply, err := w.next(limited)
	switch {
	case err != nil && limited.Err() != nil:
		if w.kill(); ctx.Err() != nil {
			return reply, ctx.Err()
		}
		return reply, hung("it", limit)
	case err == nil && reply.Error != "":
		return reply, errors.New(reply.Error)
	}
	return reply, err
}

func hung(who string, limit time.Duration) error {
	return fmt.Errorf("%s hung, and was ended after %v; if it is only slow, raise --timeout", who, limit)
}

// obituary quotes the line with which a crash's report begins.
func (w *worker) obituary() error {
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

// stop lets the worker close its device and end.
func (w *worker) stop() {
	_ = w.process.Input.Close() // Wait closes it too
	select {
	case <-w.exited:
	case <-time.After(exitPatience):
		w.kill()
	}
}

func (w *worker) kill() {
	w.process.Kill()
	select {
	case <-w.exited:
	case <-time.After(exitPatience):
	}
}
