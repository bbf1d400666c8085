//go:build linux && cgo

// Package fake is a family of cases for testing the harness. On the stand-in driver
// its times are exact.
//
// The environment variable FAKE gives cases a fault each, by their numbers, as in
// "1=slow 2=hang". The faults are listed where they are acted out: in numbered,
// applyKernelFault, laterFaults, applyProcessFault and setupRank.
package fake

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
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

// fault returns the fault that FAKE gives case number n, or "".
func fault(n int) string {
	for setting := range strings.FieldsSeq(os.Getenv("FAKE")) {
		if name, ok := strings.CutPrefix(setting, fmt.Sprintf("%d=", n)); ok {
			return name
		}
	}
	return ""
}

func cases(t perf.Target) []perf.Case {
	all := rankCases(t.World)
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

// numbered returns case number n, with any fault in what it declares.
func numbered(n int) perf.Case {
	const size = 8 << 10
	c := perf.Case{
		Name:   fmt.Sprintf("n=%d", n),
		Quick:  n != 3,
		Work:   perf.Work{Flops: 1000, Bytes: 2 * size},
		Memory: 2 * size,
		Setup:  func(d device.Device) (perf.Kernel, error) { return setup(d, n, size) },
	}
	if n == 4 {
		c.Name += "/impl=rival"
		c.OnRequest = "rival"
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
	case "half": // over half of the stand-in's free memory, so that it does not fit twice
		c.Memory = 600 << 20
	case "roof":
		c.Work.Precision = device.Float32
	case "pair":
		c.Devices = 2
	}
	return c
}

// countProcesses notes in the file FAKE_LOG that this process has set case n up. It returns how
// many processes have done so, or 0 without that file.
func countProcesses(n int) (int, error) {
	path := os.Getenv("FAKE_LOG")
	if path == "" {
		return 0, nil
	}
	log, _ := os.ReadFile(path) // there may be none yet
	line := fmt.Sprintf("n=%d pid=%d\n", n, os.Getpid())
	if !strings.Contains(string(log), line) {
		log = append(log, line...)
	}
	count := strings.Count(string(log), fmt.Sprintf("n=%d ", n))
	return count, os.WriteFile(path, log, 0o600)
}

// setup returns a kernel that copies size bytes on a GPU, and fills twice as many on a CPU.
func setup(d device.Device, n int, size int64) (perf.Kernel, error) {
	processes, err := countProcesses(n)
	if err != nil {
		return perf.Kernel{}, err
	}
	logErr := logResources(d)
	faultErr := applyProcessFault(fault(n), processes, d)
	if err := errors.Join(logErr, faultErr); err != nil {
		return perf.Kernel{}, err
	}
	b, err := d.Alloc(2 * size)
	if err != nil {
		return perf.Kernel{}, err
	}
	if slices.Contains(laterFaults, fault(n)) {
		return laterKernel(fault(n), d, b)
	}
	k := perf.Kernel{
		Launch: func() error { return d.Fill(b, device.Float32, 1) },
		Verify: func() error { return nil },
	}
	if gpu, ok := d.(*cudadevice.Device); ok {
		k.Launch = func() error { return gpu.Copy(b.Slice(size, size), b.Slice(0, size)) }
	}
	err = applyKernelFault(&k, fault(n), processes, d)
	return k, err
}

// applyKernelFault changes a sound kernel, or makes its Setup fail. processes is from countProcesses.
func applyKernelFault(k *perf.Kernel, fault string, processes int, d device.Device) (err error) {
	switch fault {
	case "slow":
		k.Launch = twice(k.Launch)
	case "slow-at-first":
		if processes <= 10 {
			k.Launch = twice(k.Launch)
		}
	case "stall":
		k.Launch = stalling(k.Launch)
	case "wrong":
		k.Verify = func() error { return errors.New("2 + 2 is 5") }
	case "unverified":
		k.Verify = nil
	case "skip":
		err = fmt.Errorf("%w: no such library", device.ErrUnsupported)
	case "huge":
		err = errors.New("set up, though it cannot fit")
	case "hang":
		time.Sleep(time.Hour)
	case "hang-later":
		if processes > 1 {
			time.Sleep(time.Hour)
		}
	case "panic":
		debug.SetTraceback("none")
		panic("out of cheese")
	case "killed":
		err = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	case "exit":
		os.Exit(0)
	case "kernel":
		// The newline makes the PTX a module of its own, as a real family's is.
		call := cuda.Call{PTX: builtin.PTX + "\n", Name: "builtin_empty", Blocks: 1, Threads: 1}
		k.Launch, err = d.(*cudadevice.Device).Prepare(call)
	case "library":
		k.Libraries = map[string]string{"libfake": "1.2"}
	}
	return err
}

func twice(launch func() error) func() error {
	return func() error {
		first := launch()
		second := launch()
		return errors.Join(first, second)
	}
}

// stalling makes every fiftieth launch a hundred times longer.
func stalling(launch func() error) func() error {
	launches := 0
	return func() (err error) {
		launches++
		times := 1
		if launches%50 == 0 {
			times = 100
		}
		for range times {
			err = errors.Join(err, launch())
		}
		return err
	}
}
