//go:build linux && cgo

package cpudevice

import (
	"errors"
	"os"
	"os/exec"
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

// A rank has one core, and the process's other threads are the other ranks.
func TestARanksPreemptionIsSeenWhileAnotherRankWorks(t *testing.T) {
	if _, err := os.Stat("/proc/thread-self/schedstat"); err != nil || runtime.NumCPU() < 2 {
		t.Log("this needs two cores, and a Linux that reports preemption")
		return
	}
	const long = 100 * time.Millisecond
	runtime.LockOSThread() // the thread ends with the test
	var allowed, own unix.CPUSet
	require.NoError(t, unix.SchedGetaffinity(0, &allowed))
	for core := 0; own.Count() == 0; core++ {
		if allowed.IsSet(core) {
			own.Set(core)
			allowed.Clear(core)
		}
	}
	require.NoError(t, unix.SchedSetaffinity(0, &own))
	neighbour := exec.CommandContext(t.Context(), "sh", "-c", "while :; do :; done") // on the same core
	require.NoError(t, neighbour.Start())
	t.Cleanup(func() { _ = neighbour.Wait() }) // the context has killed it

	d, err := Open(Options{Threads: 1})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := unix.SchedSetaffinity(0, &allowed)
		work(3 * long)
		done <- err
	}()
	timing, err := d.Time(1, func() error {
		work(long)
		return nil
	})
	require.NoError(t, errors.Join(err, <-done))
	assert.Greater(t, timing.Preempted, long/4)
}
