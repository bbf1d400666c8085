//go:build linux && cgo

package perftest

import (
	"errors"
	"fmt"
	"testing"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/cpu"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cpudevice"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cudadevice"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
	"github.com/kernelgate/kernelgate/perf/internal/sys/lock"
)

// Each calls test with every device that this machine has or can imitate:
//
//   - the CPU, with each of its instruction sets, on one thread and on several
//   - a stand-in for the CUDA driver, which runs the .cu files that sources name
//     on the host, with the threads in each order; keep its cases small
//   - the first GPU, if there is one
//
// Where a case from perf.OnGPU cannot run, Conform returns nil and the test logs the reason.
// If no case could run on a device, its test is skipped. The stand-in needs sources to run
// a cuda.Launch or a host function, and leaves host functions to a real GPU if there is one.
func Each(t *testing.T, test func(*testing.T, device.Device), sources ...string) {
	t.Helper()
	for _, isa := range cpudevice.ISAs() {
		for _, threads := range []int{1, 6} {
			t.Run(fmt.Sprintf("%s-on-%d", isa, threads), func(t *testing.T) {
				runOn(t, openCPU(t, cpudevice.Options{ISA: isa.String(), Threads: threads}), test)
			})
		}
	}
	for reverse, name := range []string{"stand-in", "stand-in-reversed"} {
		t.Run(name, func(t *testing.T) {
			runOn(t, openStandIn(t, fmt.Sprintf("devices=2 reverse=%d", reverse), sources), test)
		})
	}
	t.Run("gpu", func(t *testing.T) {
		lockGPU(t)
		test(t, openGPU(t))
	})
}

// CPU opens the processor until the test ends, on so many threads, or on all for 0.
func CPU(t testing.TB, threads int) cpu.Device {
	t.Helper()
	return openCPU(t, cpudevice.Options{Threads: threads})
}

func openCPU(t testing.TB, o cpudevice.Options) *cpudevice.Device {
	t.Helper()
	d, err := cpudevice.Open(o)
	if err != nil {
		t.Fatal(err)
	}
	closeAtEnd(t, d)
	return d
}

// openGPU opens the first GPU, which may be the stand-in's.
func openGPU(t testing.TB) *cudadevice.Device {
	t.Helper()
	d, err := cudadevice.Open("")
	if err != nil {
		t.Fatal(err)
	}
	closeAtEnd(t, d)
	return d
}

// lockGPU keeps other runs off the first GPU until the test ends. Without a GPU it skips the test.
func lockGPU(t *testing.T) {
	t.Helper()
	gpus, err := cudadevice.Identify("")
	if errors.Is(err, cudadevice.ErrNoGPU) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	release, err := lock.Acquire(t.Context(), gpus[0].ID, func(string) {
		t.Log("waiting for another run to finish with the GPU")
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(release)
}

func closeAtEnd(t testing.TB, d sample.Device) {
	t.Helper()
	t.Cleanup(func() {
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	})
}

// Conform checks a case on a device from Each or CPU. It returns an error unless the
// case's Verify rejects the data as Setup left it, Verify accepts the data after one
// launch, and a second launch succeeds. It then frees the device's memory. Each says what
// happens to a case that needs a GPU.
func Conform(on device.Device, c perf.Case) (err error) {
	return tallyOutcome(on, conformCase(on, c))
}

func conformCase(on device.Device, c perf.Case) (err error) {
	d, ok := on.(sample.Device)
	if !ok {
		return fmt.Errorf("%s: a %T is not a device from Each or CPU", c.Name, on)
	}
	if c.Setup == nil {
		return fmt.Errorf("%s has no Setup; ConformRanks checks a case with SetupRank", c.Name)
	}
	defer func() {
		err = errors.Join(err, d.Release())
		if err != nil {
			err = fmt.Errorf("%s: %w", c.Name, err)
		}
	}()
	k, err := c.Setup(d)
	if err != nil {
		return err
	}
	if k.Close != nil {
		defer func() { err = errors.Join(err, k.Close()) }()
	}
	if k.Launch == nil || k.Verify == nil {
		return errors.New("its Setup returned no Launch or no Verify")
	}
	if k.Verify() == nil {
		return errors.New("its Verify passes before any launch, so it would pass a kernel that does nothing")
	}
	if _, err := d.Time(1, k.Launch); err != nil {
		return err
	}
	if err := k.Verify(); err != nil {
		return fmt.Errorf("wrong result: %w", err)
	}
	_, err = d.Time(1, k.Launch)
	return err
}
