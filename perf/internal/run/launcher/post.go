//go:build linux && cgo

package launcher

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/backend/mpi"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

// A kind says what a letter is.
type kind string

const (
	// From rank 0.
	start  kind = "start" // a Program
	input  kind = "input" // Data for it
	stop   kind = "stop"  // its input has ended
	kill   kind = "kill"
	lock   kind = "lock" // the name in Text
	unlock kind = "unlock"
	alive  kind = "alive" // with Patience
	bye    kind = "bye"

	// To rank 0. bye is answered too.
	hello   kind = "hello"  // the host's name in Text
	output  kind = "output" // Data
	exited  kind = "exited" // how in Text, unless happily
	waiting kind = "waiting"
	locked  kind = "locked" // or not, for the reason in Text
)

// A letter passes between rank 0 and another.
type letter struct {
	Kind     kind
	About    int              `json:",omitempty"` // numbers a process or a lock
	Text     string           `json:",omitempty"`
	Data     []byte           `json:",omitempty"`
	Program  *process.Program `json:",omitempty"`
	Patience time.Duration    `json:",omitempty"`
	from     int
}

// A post sends and receives letters. A failure of MPI ends the run.
type post struct {
	world *mpi.World
	// Each destination has its own queue and sender: a rank that has stopped
	// must not hold up the letters to the others.
	queues  map[int]chan letter
	sending sync.WaitGroup
	stir    chan struct{}
	mutex   sync.RWMutex
	closed  bool
	// leave, which rank 0 sets, dismisses the others and waits for its receiver to end.
	leave   func()
	leaving sync.RWMutex // held for good from then on, so that no letter follows the goodbye
}

func newPost(world *mpi.World) *post {
	p := &post{world: world, queues: map[int]chan letter{}, stir: make(chan struct{}, 1), leave: func() {}}
	for to := range world.Size() {
		if (to == 0) == (world.Rank() == 0) {
			continue
		}
		queue := make(chan letter, 256)
		p.queues[to] = queue
		p.sending.Go(func() {
			for l := range queue {
				message, _ := json.Marshal(l) // it has only plain fields
				if err := world.Send(to, message); err != nil {
					abort(1, err.Error())
				}
			}
		})
	}
	return p
}

func (p *post) send(to int, l letter) {
	p.mutex.RLock()
	defer p.mutex.RUnlock()
	if p.closed || l.Kind == alive && len(p.queues[to]) > cap(p.queues[to])/2 {
		return
	}
	p.queues[to] <- l
	if l.Kind != alive {
		p.expect()
	}
}

// expect says that a letter is likely soon.
func (p *post) expect() {
	select {
	case p.stir <- struct{}{}:
	default:
	}
}

// receive hands letters to deliver until that returns false. MPI would wait by
// spinning on a core that is being measured, so this looks in now and then: the
// less often the longer it has been quiet, and seldom while collectives run.
func (p *post) receive(deliver func(letter) bool) {
	for active, calls := time.Now(), p.world.Calls(); ; {
		from, message, err := p.world.Receive()
		l := letter{from: from}
		if err == nil && message != nil {
			err = json.Unmarshal(message, &l)
		}
		switch {
		case err != nil:
			abort(1, err.Error())
		case message == nil:
			pause := min(100*time.Microsecond+time.Since(active)/2, 25*time.Millisecond)
			if p.world.Calls() != calls {
				pause = 500 * time.Millisecond
			}
			select {
			case <-p.stir:
				active, calls = time.Now(), p.world.Calls()
			case <-time.After(pause):
			}
		case !deliver(l):
			return
		case l.Kind != alive:
			active = time.Now()
		}
	}
}

// close ends MPI, together with the other ranks.
func (p *post) close() error {
	p.leave()
	p.mutex.Lock()
	p.closed = true
	for _, queue := range p.queues {
		close(queue)
	}
	p.mutex.Unlock()
	p.sending.Wait()
	return p.world.Finalize()
}
