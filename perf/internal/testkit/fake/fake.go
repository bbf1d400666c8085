//go:build linux && cgo

// Package fake is a family for tests of the harness. On the stand-in driver its
// times are exact. The variable FAKE gives cases a fault each, as in
// "1=slow 2=hang"; setup, later and mishap list them.
package fake

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend/builtin"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cudadevice"
)

// Family has Fake/n=1 and n=2 in the quick suite, n=3 in the full one, and
// n=4/impl=rival on request. It parses n=100 and up. If FAKE_RANKS is set, it also
// has n=5 and n=6 on several ranks.
func Family() perf.Family {
	hideLostGPU()
	return perf.Family{Name: "Fake", Cases: cases, Parse: parse}
}

func fault(n int) string {
	for setting := range strings.FieldsSeq(os.Getenv("FAKE")) {
		if mode, ok := strings.CutPrefix(setting, fmt.Sprintf("%d=", n)); ok {
			return mode
		}
	}
	return ""
}

func cases(t perf.Target) []perf.Case {
	all := onRanks(t.World)
	for n := 1; n <= 4; n++ {
		if fault(n) != "gone" {
			all = append(all, numbered(n))
		}
	}
	return all
}

func parse(_ perf.Target, name string) (perf.Case, error) {
	n, err := strconv.Atoi(strings.TrimPrefix(name, "n="))
	if err != nil || n < 100 {
		return perf.Case{}, errors.New("expected n=100 or more")
	}
	return numbered(n), nil
}

func numbered(n int) perf.Case {
	const size = 8 << 10
	c := perf.Case{
		Name: fmt.Sprintf("n=%d", n), Quick: n != 3, Work: perf.Work{Flops: 1000, Bytes: 2 * size}, Memory: 2 * size,
		Setup: func(d device.Device) (perf.Kernel, error) { return setup(d, n, size) },
	}
	if n == 4 {
		c.Name, c.OnRequest = c.Name+"/impl=rival", "rival"
	}
	switch fault(n) {
	case "work":
		c.Work.Flops *= 2
	case "impossible":
		c.Work.Flops = 1e15
	case "demoted":
		c.Quick = false
	case "huge":
		c.Memory = 1 << 50
	case "half": // of what the stand-in has free, and more
		c.Memory = 600 << 20
	case "roof":
		c.Work.Precision = device.Float32
	case "pair":
		c.Devices = 2
	}
	return c
}

// visits counts the processes that have set a case up, in the file FAKE_LOG.
func visits(n int) (int, error) {
	path, line := os.Getenv("FAKE_LOG"), fmt.Sprintf("n=%d pid=%d\n", n, os.Getpid())
	if path == "" {
		return 0, nil
	}
	old, _ := os.ReadFile(path) // there may be none yet
	if !strings.Contains(string(old), line) {
		old = append(old, line...)
	}
	return strings.Count(string(old), fmt.Sprintf("n=%d ", n)), os.WriteFile(path, old, 0o600)
}

func setup(d device.Device, n int, size int64) (k perf.Kernel, err error) {
	visit, err := visits(n)
	if err == nil {
		err = errors.Join(census(d), mishap(fault(n), visit, d))
	}
	if err != nil {
		return k, err
	}
	b, err := d.Alloc(2 * size)
	if err != nil {
		return k, err
	}
	if hasLaterMode(n) {
		return later(fault(n), d, b)
	}
	once := func() error { return d.Fill(b, device.Float32, 1) }
	if gpu, ok := d.(*cudadevice.Device); ok {
		once = func() error { return gpu.Copy(b.Slice(size, size), b.Slice(0, size)) }
	}
	twice := func() error { return errors.Join(once(), once()) }
	k = perf.Kernel{Launch: once, Verify: func() error { return nil }}
	switch mode := fault(n); {
	case mode == "slow", mode == "slow-at-first" && visit <= 10:
		k.Launch = twice
	case mode == "stall":
		k.Launch = stalling(once)
	case mode == "wrong":
		k.Verify = func() error { return errors.New("2 + 2 is 5") }
	case mode == "unverified":
		k.Verify = nil
	case mode == "skip":
		err = fmt.Errorf("%w: no such library", device.ErrUnsupported)
	case mode == "huge":
		err = errors.New("set up, though it cannot fit")
	case mode == "hang", mode == "hang-later" && visit > 1:
		time.Sleep(time.Hour)
	case mode == "panic":
		debug.SetTraceback("none")
		panic("out of cheese")
	case mode == "killed":
		err = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	case mode == "exit":
		os.Exit(0)
	case mode == "kernel": // in a module of its own, as a family's is
		k.Launch, err = d.(*cudadevice.Device).Prepare(cuda.Call{PTX: builtin.PTX + "\n", Name: "builtin_empty", Blocks: 1, Threads: 1})
	case mode == "library":
		k.Libraries = map[string]string{"libfake": "1.2"}
	}
	return k, err
}
