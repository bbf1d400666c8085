//go:build linux && cgo

package processor

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// work keeps the calling thread running for so long, however long that takes.
func work(d time.Duration) {
	running := func() time.Duration {
		var t unix.Timespec
		_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t) // Linux always has it
		return time.Duration(t.Nano())
	}
	for start := running(); running()-start < d; {
	}
}

func TestACoreLostToTheKernelsOwnThreadIsNoPreemption(t *testing.T) {
	d, err := Open(Options{Threads: runtime.NumCPU()})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	const each = 50 * time.Millisecond
	timing, err := d.Time(1, func() error {
		var pinned unix.CPUSet
		if err := unix.SchedGetaffinity(0, &pinned); err != nil {
			return err
		}
		done := make(chan error)
		go func() {
			runtime.LockOSThread() // the thread ends with the goroutine
			err := unix.SchedSetaffinity(0, &pinned)
			work(each)
			done <- err
		}()
		work(each)
		return <-done
	})
	require.NoError(t, err)
	assert.Greater(t, timing.Elapsed-timing.Preempted, each*3/2, "two threads worked on one core")
}
