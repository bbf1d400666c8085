package runner

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/protocol"
)

// errNotWorker is wrapped when a program ends happily without a greeting.
var errNotWorker = errors.New("its TestMain does not call perf.Main")

const (
	// A process that is stuck inside a driver may outlast even SIGKILL.
	exitPatience = 10 * time.Second
	leastStart   = 30 * time.Second // the watchdog's limit for starting a process or a driver
	keptLines    = 200              // of a worker's output, for each request
)

// A worker is one process of a Program.
type worker struct {
	process  *os.Process
	requests io.WriteCloser
	replies  chan string
	exited   chan struct{}
	status   error // valid once exited is closed

	mutex  sync.Mutex
	output []string
}

// start returns when the worker has greeted.
func start(ctx context.Context, p Program) (*worker, error) {
	cmd := exec.Command(p.Path, p.Args...)
	cmd.Dir = p.Dir
	// The runner's GOMAXPROCS is no reason to measure on fewer threads.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "GOMAXPROCS=") })
	cmd.Env = append(cmd.Env, protocol.Variable+"="+protocol.Version)
	cmd.SysProcAttr = isolated()
	cmd.WaitDelay = time.Second
	output, sink := io.Pipe()
	cmd.Stdout, cmd.Stderr = sink, sink
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	w := &worker{requests: requests, replies: make(chan string, 1), exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // the worker is killed when the thread that started it ends
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err == nil {
			w.status = cmd.Wait()
			_ = sink.Close() // a pipe's Close cannot fail
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start a worker: %w", err)
	}
	w.process = cmd.Process
	go w.listen(output)
	if _, err := w.receive(ctx, leastStart); err != nil {
		if w.stop(); errors.Is(err, errExited) && w.status == nil {
			err = errNotWorker
		}
		return nil, fmt.Errorf("start %s as a worker: %w", p, err)
	}
	return w, nil
}

// listen sorts the worker's lines into replies and other output.
func (w *worker) listen(output io.Reader) {
	defer close(w.exited)
	lines := bufio.NewReader(output)
	for {
		line, err := lines.ReadString('\n')
		text, reply, isReply := strings.Cut(line, protocol.Marker)
		w.mutex.Lock()
		if text = strings.TrimSpace(text); text != "" && len(w.output) < keptLines {
			w.output = append(w.output, text[:min(len(text), 500)])
		}
		w.mutex.Unlock()
		if isReply {
			select {
			case w.replies <- reply:
			default: // nobody asked
			}
		}
		if err != nil {
			return
		}
	}
}

// printed returns what the worker has printed since the last call.
func (w *worker) printed() []string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	lines := w.output
	w.output = nil
	return lines
}

// ask is the watchdog: it kills a worker that has not replied within limit.
func (w *worker) ask(ctx context.Context, request protocol.Request, limit time.Duration) (protocol.Reply, error) {
	_ = json.NewEncoder(w.requests).Encode(request) // receive explains a worker that has gone
	return w.receive(ctx, limit)
}

var errExited = errors.New("its process ended")

func (w *worker) receive(ctx context.Context, limit time.Duration) (reply protocol.Reply, err error) {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	var line string
	select {
	case line = <-w.replies:
	case <-w.exited:
		if len(w.replies) == 0 {
			return reply, w.obituary()
		}
		line = <-w.replies
	case <-timer.C:
		w.kill()
		return reply, fmt.Errorf("it hung, and was ended after %v; if it is only slow, raise --timeout", limit)
	case <-ctx.Done():
		w.kill()
		return reply, ctx.Err()
	}
	if err := json.Unmarshal([]byte(line), &reply); err != nil {
		return reply, fmt.Errorf("read a worker's reply: %w", err)
	}
	if reply.Error != "" {
		return reply, errors.New(reply.Error)
	}
	return reply, nil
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
		status += "; the machine may be out of memory"
	}
	cause := slices.IndexFunc(w.output, func(line string) bool {
		return strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") ||
			strings.HasPrefix(line, "SIG") || strings.Contains(line, "ERROR: ")
	})
	if cause < 0 {
		cause = len(w.output) - 1
	}
	if cause < 0 {
		return fmt.Errorf("%w (%s)", errExited, status)
	}
	return fmt.Errorf("%w (%s): %s", errExited, status, w.output[cause])
}

// stop lets the worker close its device and end.
func (w *worker) stop() {
	_ = w.requests.Close() // Wait closes it too
	select {
	case <-w.exited:
	case <-time.After(exitPatience):
		w.kill()
	}
}

func (w *worker) kill() {
	killGroup(w.process)
	select {
	case <-w.exited:
	case <-time.After(exitPatience):
	}
}
