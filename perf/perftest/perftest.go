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
	"github.com/kernelgate/kernelgate/perf/internal/testkit/standin"
)

// Each calls test with every device that this machine has or can imitate:
//
//   - the CPU, with each of its instruction sets, on one thread and on several
//   - a stand-in for the CUDA driver, which runs the .cu files that sources name
//     on the host, with the threads in each order; keep its cases small
//   - the first GPU, if there is one
func Each(t *testing.T, test func(*testing.T, device.Device), sources ...string) {
	t.Helper()
	use := func(t *testing.T, d sample.Device, err error) {
		keep(t, d, err)
		test(t, d)
	}
	for _, isa := range cpudevice.ISAs() {
		for _, threads := range []int{1, 6} {
			t.Run(fmt.Sprintf("%s-on-%d", isa, threads), func(t *testing.T) {
				d, err := cpudevice.Open(cpudevice.Options{ISA: isa.String(), Threads: threads})
				use(t, d, err)
			})
		}
	}
	for reverse, name := range []string{"stand-in", "stand-in-reversed"} {
		t.Run(name, func(t *testing.T) {
			standin.Use(t, fmt.Sprintf("devices=2 reverse=%d", reverse), sources...)
			d, err := cudadevice.Open("")
			use(t, d, err)
		})
	}
	t.Run("gpu", func(t *testing.T) {
		gpus, err := cudadevice.Identify("")
		if errors.Is(err, cudadevice.ErrNoGPU) {
			t.Skip(err)
		}
		if err != nil {
			t.Fatal(err)
		}
		release, err := lock.Acquire(t.Context(), gpus[0].ID, func(string) { t.Log("waiting for another run to finish with the GPU") })
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(release)
		d, err := cudadevice.Open("")
		use(t, d, err)
	})
}

// CPU opens the processor until the test ends, on so many threads, or on all for 0.
func CPU(t testing.TB, threads int) cpu.Device {
	t.Helper()
	d, err := cpudevice.Open(cpudevice.Options{Threads: threads})
	keep(t, d, err)
	return d
}

// keep closes what has been opened when the test ends.
func keep(t testing.TB, d sample.Device, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	})
}

// Conform returns an error unless a case's Verify rejects the data as Setup left
// it and accepts it after one launch, and further launches succeed. It releases
// the memory of the device, which is one from Each or CPU.
func Conform(on device.Device, c perf.Case) (err error) {
	d, ok := on.(sample.Device)
	if !ok {
		return fmt.Errorf("%s: a %T is not a device from Each or CPU", c.Name, on)
	}
	if c.Setup == nil {
		return fmt.Errorf("%s has no Setup; ConformRanks checks a case with SetupRank", c.Name)
	}
	defer func() {
		if err = errors.Join(err, d.Release()); err != nil {
			err = fmt.Errorf("%s: %w", c.Name, err)
		}
	}()
	k, err := c.Setup(d)
	if err != nil {
		return err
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
