//go:build linux && cgo

package launcher

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

// An agent is a rank other than 0. It does on its machine what rank 0 asks.
type agent struct {
	messenger *messenger
	workers   map[int]*process.Process // by the ID in their messages; nil for one that did not start
	unlocks   map[int]func()           // by the ID in their messages
	watchdog  *time.Timer              // fires if rank 0's heartbeats stop; only rank 1 has one
}

// runAgent returns when rank 0 says goodbye.
func runAgent(m *messenger) {
	a := &agent{
		messenger: m,
		workers:   map[int]*process.Process{},
		unlocks:   map[int]func(){},
	}
	a.send(message{Kind: kindHello, Text: process.Local{}.Name()})
	m.receive(a.handle)
}

func (a *agent) send(msg message) { a.messenger.send(0, msg) }

// handle acts on a message from rank 0, and reports whether more will come.
func (a *agent) handle(msg message) (more bool) {
	switch msg.Kind {
	case kindBye:
		a.stopWatchdog()
		a.send(message{Kind: kindBye})
		return false
	case kindAlive:
		a.restartWatchdog(msg)
	case kindStart:
		a.startWorker(msg)
	case kindInput, kindStop, kindKill:
		a.controlWorker(msg)
	case kindLock:
		a.lock(msg)
	case kindUnlock:
		a.unlocks[msg.ID]()
	}
	return true
}

// restartWatchdog ends the run unless the next heartbeat comes in time. Rank 0 is the
// watchdog of all other ranks, and this is the only one that watches rank 0.
func (a *agent) restartWatchdog(heartbeat message) {
	a.stopWatchdog()
	a.watchdog = time.AfterFunc(heartbeat.Timeout, func() {
		abort(1, fmt.Sprintf("rank 0 on %s hung: it has been silent for %v", heartbeat.Text, heartbeat.Timeout))
	})
}

func (a *agent) stopWatchdog() {
	if a.watchdog != nil {
		a.watchdog.Stop()
	}
}

// startWorker starts a worker, and sends rank 0 its output and then how it ended.
func (a *agent) startWorker(msg message) {
	worker, err := process.Local{}.Start(*msg.Program)
	a.workers[msg.ID] = worker
	go func() {
		if err == nil {
			err = a.forwardOutput(msg.ID, worker.Output)
		}
		a.send(message{Kind: kindExited, ID: msg.ID, Text: errorText(err)})
	}()
}

// forwardOutput returns the error with which the output ends.
func (a *agent) forwardOutput(id int, output io.Reader) error {
	buffer := make([]byte, 32<<10)
	for {
		n, err := output.Read(buffer)
		if n > 0 {
			a.send(message{Kind: kindOutput, ID: id, Data: slices.Clone(buffer[:n])})
		}
		if err != nil {
			return err
		}
	}
}

// controlWorker ignores errors. They mean that the worker has gone, and its kindExited says why.
func (a *agent) controlWorker(msg message) {
	worker := a.workers[msg.ID]
	if worker == nil {
		return
	}
	switch msg.Kind {
	case kindInput:
		_, _ = worker.Input.Write(msg.Data)
	case kindStop:
		_ = worker.Input.Close()
	case kindKill:
		worker.Kill()
	}
}

// lock takes a lock in the background. A later kindUnlock releases it, or ends the wait for it.
func (a *agent) lock(msg message) {
	ctx, cancel := context.WithCancel(context.Background())
	a.unlocks[msg.ID] = cancel
	go func() {
		release, err := process.Local{}.Lock(ctx, msg.Text, func(path string) {
			a.send(message{Kind: kindWaiting, ID: msg.ID, Text: path})
		})
		a.send(message{Kind: kindLocked, ID: msg.ID, Text: errorText(err)})
		if err == nil {
			context.AfterFunc(ctx, release)
		}
	}()
}
