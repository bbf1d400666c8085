//go:build linux && cgo

package launcher

import (
	"encoding/json"
	"sync"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/backend/mpi"
)

// A messenger sends and receives one rank's messages. A failure of MPI ends the run.
type messenger struct {
	world *mpi.World
	wake  chan struct{} // see expectMessage

	// Each destination has its own queue and its own goroutine to send from it, so that a
	// rank which has stopped does not hold up the messages to the others.
	queues  map[int]chan message
	senders sync.WaitGroup
	mutex   sync.RWMutex // guards closed, and keeps a queue open while send uses it
	closed  bool

	// dismissAgents tells the other ranks to end, and waits for their answers. It does
	// nothing except in rank 0.
	dismissAgents func()
	// dismissing is locked by dismissAgents and never unlocked, so that no heartbeat follows a goodbye.
	dismissing sync.RWMutex
}

func newMessenger(world *mpi.World) *messenger {
	m := &messenger{
		world:         world,
		wake:          make(chan struct{}, 1),
		queues:        map[int]chan message{},
		dismissAgents: func() {},
	}
	// Rank 0 talks to every other rank, and they talk only to it.
	if world.Rank() == 0 {
		for to := 1; to < world.Size(); to++ {
			m.startSender(to)
		}
	} else {
		m.startSender(0)
	}
	return m
}

func (m *messenger) startSender(to int) {
	queue := make(chan message, 256)
	m.queues[to] = queue
	m.senders.Go(func() {
		for msg := range queue {
			encoded, _ := json.Marshal(msg) // it has only plain fields
			if err := m.world.Send(to, encoded); err != nil {
				abort(1, err.Error())
			}
		}
	})
}

// send queues a message. After close it does nothing.
func (m *messenger) send(to int, msg message) {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	if m.closed {
		return
	}
	queue := m.queues[to]
	isHeartbeat := msg.Kind == kindAlive
	if isHeartbeat && len(queue) > cap(queue)/2 {
		return // heartbeats must not fill the queue of a rank that has stopped
	}
	queue <- msg
	if !isHeartbeat {
		m.expectMessage()
	}
}

// expectMessage tells receive that a message is likely soon, so that it polls quickly again.
func (m *messenger) expectMessage() {
	select {
	case m.wake <- struct{}{}:
	default:
	}
}

// receive hands messages to deliver, until that returns false.
//
// A blocking receive in MPI would spin on a core that is being measured, so this polls instead.
// The longer it has been quiet, the less often it polls, and it polls seldom while collectives run.
func (m *messenger) receive(deliver func(message) bool) {
	lastActive := time.Now()
	collectivesAtWake := m.world.Calls()
	for {
		msg, arrived := m.poll()
		if arrived {
			if !deliver(msg) {
				return
			}
			if msg.Kind != kindAlive {
				lastActive = time.Now()
			}
			continue
		}
		pause := min(100*time.Microsecond+time.Since(lastActive)/2, 25*time.Millisecond)
		if m.world.Calls() != collectivesAtWake {
			pause = 500 * time.Millisecond
		}
		select {
		case <-m.wake:
			lastActive = time.Now()
			collectivesAtWake = m.world.Calls()
		case <-time.After(pause):
		}
	}
}

// poll returns the next message if one has arrived. It does not wait.
func (m *messenger) poll() (msg message, arrived bool) {
	from, encoded, err := m.world.Receive()
	if err != nil {
		abort(1, err.Error())
	}
	if encoded == nil {
		return message{}, false
	}
	if err := json.Unmarshal(encoded, &msg); err != nil {
		abort(1, err.Error())
	}
	msg.from = from
	return msg, true
}

// close sends what is still queued, and ends MPI together with the other ranks.
func (m *messenger) close() error {
	m.dismissAgents()
	m.mutex.Lock()
	m.closed = true
	for _, queue := range m.queues {
		close(queue)
	}
	m.mutex.Unlock()
	m.senders.Wait()
	return m.world.Finalize()
}
