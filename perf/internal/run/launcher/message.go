//go:build linux && cgo

package launcher

import (
	"errors"
	"io"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

// A kind says what a message means, and which of its fields are set.
type kind string

// From rank 0 to an agent.
const (
	kindStart  kind = "start"  // start Program as a worker
	kindInput  kind = "input"  // write Data to the worker's input
	kindStop   kind = "stop"   // close the worker's input
	kindKill   kind = "kill"   // kill the worker
	kindLock   kind = "lock"   // take the lock that Text names
	kindUnlock kind = "unlock" // release the lock, or stop waiting for it
	kindAlive  kind = "alive"  // a heartbeat from the host in Text; the next is due within Timeout
	kindBye    kind = "bye"    // the run is over; the agent answers with the same kind
)

// From an agent to rank 0.
const (
	kindHello   kind = "hello"   // Text is the name of the agent's host
	kindOutput  kind = "output"  // the worker has printed Data
	kindExited  kind = "exited"  // the worker has ended; Text is its error, if any
	kindWaiting kind = "waiting" // another run holds the lock, whose path is Text
	kindLocked  kind = "locked"  // the lock is taken, unless Text has an error
)

// A message passes between rank 0 and another rank, as JSON.
type message struct {
	Kind    kind
	ID      int              `json:"About,omitempty"` // of the worker or lock that the message is about
	Text    string           `json:",omitempty"`
	Data    []byte           `json:",omitempty"`
	Program *process.Program `json:",omitempty"`
	Timeout time.Duration    `json:"Patience,omitempty"`

	from int // the rank that sent it
}

// errorText is an error as the Text of a message. The end of a worker's output is no error.
func errorText(err error) string {
	if err == nil || errors.Is(err, io.EOF) {
		return ""
	}
	return err.Error()
}

// err is the reverse of errorText.
func (m message) err() error {
	if m.Text == "" {
		return nil
	}
	return errors.New(m.Text)
}
