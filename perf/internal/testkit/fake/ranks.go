//go:build linux && cgo

package fake

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
)

// rankCases are the cases of several ranks, which exist only if FAKE_RANKS is set. A fault of
// theirs is one rank's, as in "5=hang@1".
func rankCases(w comm.World) []perf.Case {
	if os.Getenv("FAKE_RANKS") == "" {
		return nil
	}
	var all []perf.Case
	for _, n := range []int{5, 6} {
		all = append(all, perf.Case{
			Name:      fmt.Sprintf("n=%d/%s", n, w),
			Quick:     true,
			Work:      perf.Work{Bytes: 4096, Bus: 1.5},
			Memory:    8192,
			SetupRank: func(d device.Device, c comm.Comm) (perf.Kernel, error) { return setupRank(d, c, n) },
		})
	}
	return all
}

// lateSetups counts how often this process has set up a rank with a "late-" fault.
var lateSetups atomic.Int64

// rankFault returns the fault that a rank has in this sample of case n, or "". Under a launcher
// one process serves every round, and the prefix "late-" spares the first of them.
func rankFault(n, rank int) string {
	name, faultyRank, _ := strings.Cut(fault(n), "@")
	if faultyRank != strconv.Itoa(rank) {
		return ""
	}
	name, late := strings.CutPrefix(name, "late-")
	if late && lateSetups.Add(1) == 1 {
		return ""
	}
	return name
}

// setupRank returns a kernel that does an allreduce.
func setupRank(d device.Device, c comm.Comm, n int) (perf.Kernel, error) {
	fault := rankFault(n, c.Rank())
	b, err := device.Random(d, device.Float32, 2048, 1)
	launch := func() error {
		switch fault {
		case "hang":
			time.Sleep(time.Hour)
		case "stop":
			signal(os.Getpid(), syscall.SIGSTOP)
		case "killed":
			signal(os.Getpid(), syscall.SIGKILL)
		case "orphaned":
			signal(os.Getppid(), syscall.SIGKILL) // its supervisor
		case "panic":
			panic("out of cheese")
		case "error":
			return errors.New("the link is down")
		}
		err := c.AllReduce(device.Float32, b.Slice(0, 4096), b.Slice(4096, 4096))
		if fault == "slow" { // after the call, where only this rank's clock need see it
			busyWait(5 * time.Millisecond)
		}
		return err
	}
	k := perf.Kernel{Launch: launch, Verify: func() error { return nil }}
	switch fault {
	case "wrong":
		k.Verify = func() error { return errors.New("2 + 2 is 5") }
	case "skip":
		err = fmt.Errorf("%w: no such library", device.ErrUnsupported)
	case "print":
		_, err = syscall.Write(1, []byte("BenchmarkNoise 1 1 ns/op\n"))
	}
	return k, err
}

// signal does not return, because a signal takes a moment to arrive.
func signal(pid int, s syscall.Signal) {
	_ = syscall.Kill(pid, s) // the test notices if it fails
	time.Sleep(time.Hour)
}
