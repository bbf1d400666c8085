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

// A Member is one rank of a Team, with its device and the thread that it runs on.
type Member struct {
	*Rank                  // nil before Team.Join
	Device   sample.Device // nil before Team.Join
	index    int
	progress atomic.Int64
	tasks    chan func() // run on the member's thread
}

// A Team is the ranks that one worker process holds. Each runs on a thread of its own.
type Team struct {
	carrier   Carrier
	members   []*Member
	worldSize int
	ready     bool // the ranks have joined, and none is stuck
}

// NewTeam starts threads for count ranks, numbered from first, of a world of worldSize.
func NewTeam(c Carrier, first, count, worldSize int) *Team {
	// Go's scheduler needs processors (Ps) to spare. Otherwise it wakes all the time, to take
	// one from a rank that is running C code.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), count+2))
	t := &Team{carrier: c, worldSize: worldSize}
	for i := range count {
		m := &Member{index: first + i, tasks: make(chan func(), 1)}
		t.members = append(t.members, m)
		go m.runTasks()
	}
	return t
}

func (m *Member) runTasks() {
	// The thread may get pinned to a core. It is never unlocked, so that it ends with this
	// goroutine and no other inherits the pinning.
	runtime.LockOSThread()
	for task := range m.tasks {
		task()
	}
}

// Join connects the ranks, and returns the configuration lines of the libraries that do it.
// An error comes with the rank that had it.
func (t *Team) Join() (libraries map[string]string, failedRank int, err error) {
	failedRank, err = t.Each(func(m *Member) error {
		d, transport, err := t.carrier.Join(m.index, &m.progress)
		if err != nil {
			return err
		}
		m.Device = d
		m.Rank = New(transport, m.index, t.worldSize, &m.progress)
		return nil
	})
	t.ready = err == nil
	if err != nil {
		return nil, failedRank, err
	}
	return t.members[0].transport.Libraries(), 0, nil
}

// A taskResult is how a task ended on one rank.
type taskResult struct {
	rank int
	err  error
}

// Each runs a task on every rank. It returns the most informative error, and the rank that had
// it. An error that wraps ErrBroken is returned at once, while the other ranks may still be waiting.
func (t *Team) Each(task func(*Member) error) (failedRank int, err error) {
	results := make(chan taskResult, len(t.members))
	for _, m := range t.members {
		m.tasks <- func() {
			results <- taskResult{rank: m.index, err: m.runRecovering(task)}
		}
	}
	var worst taskResult
	for range t.members {
		result := <-results
		if errors.Is(result.err, ErrBroken) {
			t.ready = false
			return result.rank, result.err
		}
		if result.outranks(worst) {
			worst = result
		}
	}
	return worst.rank, worst.err
}

// runRecovering turns a panic in a task into an error, so that the run can name the rank.
func (m *Member) runRecovering(task func(*Member) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			_, _ = os.Stderr.Write(debug.Stack()) // the error has the cause, even if this is lost
			err = fmt.Errorf("panic: %v; %w", cause, ErrBroken)
		}
	}()
	return task(m)
}

// outranks reports whether r is the better result to report: the more severe one, or else that
// of the lower rank.
func (r taskResult) outranks(other taskResult) bool {
	if severity(r.err) != severity(other.err) {
		return severity(r.err) > severity(other.err)
	}
	return r.rank < other.rank
}

func severity(err error) int {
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

// Progress has each rank's count of progress; see New. Any goroutine may call it at any time.
func (t *Team) Progress() []int64 {
	counts := make([]int64, len(t.members))
	for i, m := range t.members {
		counts[i] = m.progress.Load()
	}
	return counts
}

// Close ends the ranks. A team that has failed does not close its transports and devices, since
// that might hang; the end of the process frees them.
func (t *Team) Close() (err error) {
	if t.ready {
		_, err = t.Each(func(m *Member) error {
			transportErr := m.transport.Close()
			deviceErr := m.Device.Close()
			return errors.Join(transportErr, deviceErr)
		})
		if t.carrier.Close != nil {
			t.carrier.Close()
		}
	}
	for _, m := range t.members {
		close(m.tasks)
	}
	return err
}
