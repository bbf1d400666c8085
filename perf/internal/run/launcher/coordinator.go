//go:build linux && cgo

package launcher

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

// A coordinator is rank 0's end of its conversations with the agents. Each conversation is
// about one worker or one lock, and has an ID that all of its messages carry.
type coordinator struct {
	messenger *messenger
	lastID    atomic.Int64
	handlers  sync.Map // a func(message) for each open conversation, by ID
}

const heartbeatInterval = time.Second

// startCoordinator waits for every agent to say where it is, and returns the hosts of all ranks.
// It leaves goroutines running that receive the agents' messages and send heartbeats.
func startCoordinator(m *messenger) []process.Host {
	c := &coordinator{messenger: m}
	all := make([]process.Host, m.world.Size())
	all[0] = localHost{messenger: m}
	m.receive(func(hello message) bool {
		all[hello.from] = remoteHost{coordinator: c, rank: hello.from, name: hello.Text}
		return slices.Contains(all, nil)
	})

	agentsGone := make(chan struct{})
	go func() {
		defer close(agentsGone)
		c.dispatch(len(all) - 1)
	}()
	go func() {
		for range time.Tick(heartbeatInterval) {
			m.sendHeartbeat()
		}
	}()
	m.dismissAgents = func() {
		m.dismissing.Lock()
		for rank := 1; rank < len(all); rank++ {
			m.send(rank, message{Kind: kindBye})
		}
		<-agentsGone
	}
	return all
}

// dispatch passes each message to its conversation's handler, until all of the agents have said goodbye.
func (c *coordinator) dispatch(agents int) {
	c.messenger.receive(func(msg message) bool {
		if handle, ok := c.handlers.Load(msg.ID); ok {
			handle.(func(message))(msg)
		}
		if msg.Kind == kindBye {
			agents--
		}
		return agents > 0
	})
}

// converse opens a conversation with a rank. handle gets the rank's messages, up to the one that
// says that the worker has exited or that the lock is taken.
func (c *coordinator) converse(rank int, handle func(message)) (send func(message)) {
	id := int(c.lastID.Add(1))
	c.handlers.Store(id, func(msg message) {
		if msg.Kind == kindExited || msg.Kind == kindLocked {
			c.handlers.Delete(id)
		}
		handle(msg)
	})
	return func(msg message) {
		msg.ID = id
		c.messenger.send(rank, msg)
	}
}

// sendHeartbeat tells rank 1, which is rank 0's watchdog, that rank 0 is still alive.
func (m *messenger) sendHeartbeat() {
	if !m.dismissing.TryRLock() {
		return
	}
	defer m.dismissing.RUnlock()
	m.send(1, message{
		Kind:    kindAlive,
		Text:    process.Local{}.Name(),
		Timeout: time.Duration(rankTimeout.Load()) + 3*heartbeatInterval,
	})
}
