package rank

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

// A Carrier connects the ranks of one process with the others.
type Carrier struct {
	// Join opens a rank's device and transport, on the thread that will use them.
	Join  func(index int, progress *atomic.Int64) (sample.Device, Transport, error)
	Close func() // may be nil
}

// A Member is a rank, its device, and the thread that it runs on.
type Member struct {
	*Rank
	Device   sample.Device
	index    int
	progress atomic.Int64
	tasks    chan func()
}

// A Team is the ranks of one process.
type Team struct {
	carrier Carrier
	members []*Member
	ranks   int
	ready   bool // joined, and no rank is stuck
}

// NewTeam starts threads for count ranks from first on, of so many in all.
func NewTeam(c Carrier, first, count, ranks int) *Team {
	// Without a spare P the runtime wakes all the time to take one from a rank that is in C.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), count+2))
	t := &Team{carrier: c, ranks: ranks}
	for i := range count {
		m := &Member{index: first + i, tasks: make(chan func(), 1)}
		t.members = append(t.members, m)
		go func() {
			runtime.LockOSThread() // for good: the thread may get pinned, so it ends with the goroutine
			for task := range m.tasks {
				task()
			}
		}()
	}
	return t
}

// Join connects the ranks, and returns the libraries that do it. An error comes
// with the rank that had it.
func (t *Team) Join() (libraries map[string]string, culprit int, err error) {
	t.ready = true
	culprit, err = t.Each(func(m *Member) error {
		d, transport, err := t.carrier.Join(m.index, &m.progress)
		if err == nil {
			m.Device, m.Rank = d, New(transport, m.index, t.ranks, &m.progress)
		}
		return err
	})
	if t.ready = err == nil; !t.ready {
		return nil, culprit, err
	}
	return t.members[0].transport.Libraries(), 0, nil
}

// Each runs a task on every rank. It returns the error that says most, and whose
// it is. After one that wraps ErrBroken the other ranks may still be waiting.
func (t *Team) Each(task func(*Member) error) (culprit int, err error) {
	type outcome struct {
		index int
		err   error
	}
	outcomes := make(chan outcome, len(t.members))
	for _, m := range t.members {
		m.tasks <- func() {
			defer func() {
				if cause := recover(); cause != nil {
					_, _ = os.Stderr.Write(debug.Stack()) // the error has the cause
					outcomes <- outcome{m.index, fmt.Errorf("panic: %v; %w", cause, ErrBroken)}
				}
			}()
			outcomes <- outcome{m.index, task(m)}
		}
	}
	var worst outcome
	for range t.members {
		o := <-outcomes
		if errors.Is(o.err, ErrBroken) {
			t.ready = false
			return o.index, o.err
		}
		if weight(o.err) > weight(worst.err) || weight(o.err) == weight(worst.err) && o.index < worst.index {
			worst = o
		}
	}
	return worst.index, worst.err
}

func weight(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrElsewhere):
		return 1
	case Skips(err):
		return 2
	}
	return 3
}

// Progress has each rank's count. Any goroutine may call it at any time.
func (t *Team) Progress() []int64 {
	counts := make([]int64, len(t.members))
	for i, m := range t.members {
		counts[i] = m.progress.Load()
	}
	return counts
}

// Close ends the ranks. A team that failed leaves what it holds to the end of the process.
func (t *Team) Close() (err error) {
	if t.ready {
		_, err = t.Each(func(m *Member) error { return errors.Join(m.transport.Close(), m.Device.Close()) })
		if t.carrier.Close != nil {
			t.carrier.Close()
		}
	}
	for _, m := range t.members {
		close(m.tasks)
	}
	return err
}
