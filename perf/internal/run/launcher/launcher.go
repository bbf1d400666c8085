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

// A process joins a launcher at most once, so this state belongs to the process.
var (
	link        *messenger     // to the other ranks; nil before Join
	hosts       []process.Host // in rank 0, one for each rank
	abandoned   atomic.Bool    // see Abandon
	rankTimeout atomic.Int64   // a time.Duration: how long a rank may take to answer
)

// defaultTimeout is the rankTimeout until SetTimeout sets one, and the time that the ranks get to finish.
const defaultTimeout = 30 * time.Second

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
	runtime.LockOSThread() // MPI must end on the thread that started it
	const remedy = "give srun --mpi=pmix or --mpi=pmi2, or set " + mpiVariable +
		" to openmpi or mpich; to run each rank by itself, set it to none"
	world, err := mpi.Start(l.abis...)
	if err != nil {
		return fmt.Errorf("rank %d: %w; %s", l.rank, err, remedy)
	}
	if world.Size() != l.size {
		return fmt.Errorf("the launcher started %d ranks, and %s sees %d, so it is not the launcher's library; %s",
			l.size, world.Libraries()["mpi-path"], world.Size(), remedy)
	}
	link = newMessenger(world)
	if world.Rank() > 0 {
		runAgent(link)
		Exit(0)
	}
	rankTimeout.Store(int64(defaultTimeout))
	hosts = startCoordinator(link)
	return nil
}

// nativeOutput is the original os.Stdout. It is held so that the garbage collector does not close it.
var nativeOutput *os.File //nolint:unused // only held

// protectOutput keeps native libraries from printing into the results. Under a launcher they
// run in this process, so descriptor 1 is pointed at standard error, and os.Stdout gets a new one.
func protectOutput() error {
	results, err := unix.FcntlInt(1, unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = unix.Dup3(2, 1, 0)
	}
	if err != nil {
		return fmt.Errorf("set standard output aside: %w", err)
	}
	nativeOutput = os.Stdout
	os.Stdout = os.NewFile(uintptr(results), "/dev/stdout")
	return nil
}

// Hosts returns a host for each rank, after Join; else it returns nil.
func Hosts() []process.Host { return hosts }

// SetTimeout sets how long rank 0 may go without a sign of life before rank 1 ends the run.
func SetTimeout(timeout time.Duration) {
	rankTimeout.Store(int64(timeout))
	if link != nil {
		link.sendHeartbeat()
	}
}

// Abandon says that ranks may be stuck, so that Exit does not wait for them.
func Abandon() { abandoned.Store(true) }

// Exit ends the process and, in rank 0, the other ranks. The launcher passes the code on.
func Exit(code int) {
	if link != nil {
		finishMPI(max(code, 1))
	}
	announceExit()
	os.Exit(code)
}

// finishMPI ends MPI together with the other ranks. If that cannot be done, it aborts with failureCode.
func finishMPI(failureCode int) {
	if abandoned.Load() {
		abort(failureCode, "")
	}
	time.AfterFunc(defaultTimeout, func() {
		abort(failureCode, fmt.Sprintf("the ranks did not finish within %v", defaultTimeout))
	})
	if err := link.close(); err != nil {
		abort(failureCode, err.Error())
	}
}

// abort ends every rank without waiting for any. It does not return.
func abort(code int, reason string) {
	if reason != "" {
		fmt.Fprintf(os.Stderr, "kernelgate: rank %d on %s: %s\n", link.world.Rank(), process.Local{}.Name(), reason)
	}
	announceExit()
	time.Sleep(300 * time.Millisecond) // a launcher drops the output that it has not passed on yet
	link.world.Abort(code)
	os.Exit(code)
}
