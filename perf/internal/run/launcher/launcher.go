//go:build linux && cgo

package launcher

import (
	"fmt"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/kernelgate/kernelgate/perf/internal/backend/mpi"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

// A process joins a launcher at most once, so this is the process's state.
var (
	office    *post
	hosts     []process.Host
	abandoned atomic.Bool
	patience  atomic.Int64 // a time.Duration: how long a rank may be silent
)

const leastPatience = 30 * time.Second // until there is a job

// Join starts MPI, and returns only in rank 0 or with an error. The process must
// then end by Exit, on the same goroutine.
func Join() error {
	l, err := detect()
	if err != nil {
		return err
	}
	if err := supervise(l.rank); err != nil {
		return err
	}
	if err := protectOutput(); err != nil {
		return err
	}
	runtime.LockOSThread() // MPI ends on the thread that started it
	const remedy = "give srun --mpi=pmix or --mpi=pmi2, or set " + variable + " to openmpi or mpich; to run each rank by itself, set it to none"
	world, err := mpi.Start(l.abis...)
	if err != nil {
		return fmt.Errorf("rank %d: %w; %s", l.rank, err, remedy)
	}
	if world.Size() != l.size {
		return fmt.Errorf("the launcher started %d ranks, and %s sees %d, so it is not the launcher's library; %s",
			l.size, world.Libraries()["mpi-path"], world.Size(), remedy)
	}
	office = newPost(world)
	if world.Rank() > 0 {
		serve(office)
		Exit(0)
	}
	patience.Store(int64(leastPatience))
	hosts = gather(office)
	return nil
}

// protectOutput leaves standard output to Go. Under a launcher native libraries
// run in this process, and what they print goes to standard error.
func protectOutput() error {
	ours, err := unix.FcntlInt(1, unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = unix.Dup3(2, 1, 0)
	}
	if err != nil {
		return fmt.Errorf("set standard output aside: %w", err)
	}
	nativeOutput, os.Stdout = os.Stdout, os.NewFile(uintptr(ours), "/dev/stdout")
	return nil
}

var nativeOutput *os.File //nolint:unused // held, or the collector would close it

// Hosts has one for each rank, after Join; else it is nil.
func Hosts() []process.Host { return hosts }

// Watch tells rank 1 how long to bear with a rank 0 that has gone silent.
func Watch(timeout time.Duration) {
	if patience.Store(int64(timeout)); office != nil {
		office.sayAlive()
	}
}

// Abandon says that ranks may be stuck, so that Exit does not wait for them.
func Abandon() { abandoned.Store(true) }

// Exit ends the process and, in rank 0, the other ranks. The launcher passes its code on.
func Exit(code int) {
	if office == nil {
		farewell()
		os.Exit(code)
	}
	if !abandoned.Load() {
		time.AfterFunc(leastPatience, func() { abort(max(code, 1), fmt.Sprintf("the ranks did not finish within %v", leastPatience)) })
		if err := office.close(); err != nil {
			abort(max(code, 1), err.Error())
		}
		farewell()
		os.Exit(code)
	}
	abort(max(code, 1), "")
}

// abort does not return.
func abort(code int, reason string) {
	if reason != "" {
		fmt.Fprintf(os.Stderr, "kernelgate: rank %d on %s: %s\n", office.world.Rank(), process.Local{}.Name(), reason)
	}
	farewell()
	time.Sleep(300 * time.Millisecond) // a launcher drops the output that it has not passed on yet
	office.world.Abort(code)
	os.Exit(code)
}
