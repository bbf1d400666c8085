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

// onRanks has cases whose fault is one rank's, as in "5=hang@1".
func onRanks(w comm.World) (all []perf.Case) {
	for n := 5; n <= 6 && os.Getenv("FAKE_RANKS") != ""; n++ {
		all = append(all, perf.Case{
			Name: fmt.Sprintf("n=%d/%s", n, w), Quick: true, Work: perf.Work{Bytes: 4096, Bus: 1.5}, Memory: 8192,
			SetupRank: func(d device.Device, c comm.Comm) (perf.Kernel, error) { return setupRank(d, c, n) },
		})
	}
	return all
}

// samples counts those of faulty ranks that this process has set up.
var samples atomic.Int64

func setupRank(d device.Device, c comm.Comm, n int) (k perf.Kernel, err error) {
	mode, whose, _ := strings.Cut(fault(n), "@")
	if whose != strconv.Itoa(c.Rank()) {
		mode = ""
	}
	// A late fault spares the first round of a process that serves them all.
	if rest, late := strings.CutPrefix(mode, "late-"); late && samples.Add(1) > 1 {
		mode = rest
	}
	b, err := device.Random(d, device.Float32, 2048, 1)
	reduce := func() error { return c.AllReduce(device.Float32, b.Slice(0, 4096), b.Slice(4096, 4096)) }
	k = perf.Kernel{Verify: func() error { return nil }, Launch: func() error {
		switch mode {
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
		err := reduce()
		if mode == "slow" { // after the call, where only this rank's clock need see it
			for start := time.Now(); time.Since(start) < 5*time.Millisecond; {
			}
		}
		return err
	}}
	switch mode {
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
