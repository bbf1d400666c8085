//go:build linux && cgo

package launcher

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

// A localHost is rank 0's own machine. It implements process.Host.
type localHost struct {
	process.Local
	messenger *messenger
}

// Start also watches the worker's output. The workers of all ranks reply at about the same
// time, so output from this one means that messages from the others are about to arrive.
func (h localHost) Start(p process.Program) (*process.Process, error) {
	worker, err := h.Local.Start(p)
	if err != nil {
		return nil, err
	}
	worker.Output = io.TeeReader(worker.Output, wakingWriter{h.messenger})
	return worker, nil
}

// A wakingWriter discards what is written to it, and tells a messenger to expect a message.
type wakingWriter struct{ messenger *messenger }

func (w wakingWriter) Write(data []byte) (int, error) {
	w.messenger.expectMessage()
	return len(data), nil
}

// A remoteHost is another rank's machine, reached through that rank's agent. It implements process.Host.
type remoteHost struct {
	coordinator *coordinator
	rank        int
	name        string
}

func (h remoteHost) Name() string { return h.name }

// Start does not wait for the agent. If the worker cannot start, its Output ends with the error.
func (h remoteHost) Start(p process.Program) (*process.Process, error) {
	output, sink := io.Pipe()
	send := h.coordinator.converse(h.rank, func(msg message) {
		if msg.Kind == kindOutput {
			_, _ = sink.Write(msg.Data) // a reader that has gone does not need it
		} else {
			sink.CloseWithError(msg.err())
		}
	})
	send(message{Kind: kindStart, Program: &p})
	return &process.Process{
		Input:  remoteInput{send},
		Output: output,
		Kill:   func() { send(message{Kind: kindKill}) },
	}, nil
}

// A remoteInput is the standard input of a worker on a remoteHost.
type remoteInput struct{ send func(message) }

func (in remoteInput) Write(data []byte) (int, error) {
	in.send(message{Kind: kindInput, Data: slices.Clone(data)})
	return len(data), nil
}

func (in remoteInput) Close() error {
	in.send(message{Kind: kindStop})
	return nil
}

func (h remoteHost) Lock(ctx context.Context, name string, waiting func(path string)) (release func(), err error) {
	answers := make(chan message, 2) // room for kindWaiting and kindLocked
	send := h.coordinator.converse(h.rank, func(msg message) { answers <- msg })
	send(message{Kind: kindLock, Text: name})
	release = func() { send(message{Kind: kindUnlock}) }
	timedOut := time.After(max(time.Duration(rankTimeout.Load()), defaultTimeout))
	for {
		select {
		case answer := <-answers:
			if answer.Kind == kindWaiting {
				waiting(answer.Text)
				timedOut = nil // the agent is alive, and the other run may take any time
				continue
			}
			if err := answer.err(); err != nil {
				return nil, h.blame(err)
			}
			return release, nil
		case <-timedOut:
			Abandon()
			return nil, h.blame(errors.New("it hung"))
		case <-ctx.Done():
			release()
			return nil, ctx.Err()
		}
	}
}

// blame adds the rank and its host to an error.
func (h remoteHost) blame(err error) error {
	return fmt.Errorf("rank %d on %s: %w", h.rank, h.name, err)
}
