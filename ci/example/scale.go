// Package scale gates one kernel, y = a*x, on a GPU and on the CPU.
package scale

// #cgo CFLAGS: -O3
// #include "scale.h"
import "C"

import (
	_ "embed"
	"fmt"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/cpu"
	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
)

//go:embed scale.ptx
var ptx string

const (
	a       = 0.5
	seed    = 1
	threads = 256 // in a block, on a GPU
)

var family = perf.Family{Name: "Scale", Cases: cases}

func cases(perf.Target) []perf.Case {
	return []perf.Case{scale(1 << 10), scale(1 << 22)}
}

// scale is the case of n elements. It reads 4 bytes of each, and writes 4.
func scale(n int64) perf.Case {
	return perf.Case{
		Name:   fmt.Sprintf("n=%d", n),
		Quick:  true,
		Work:   perf.Work{Flops: n, Bytes: 8 * n, Precision: device.Float32},
		Memory: 8 * n,
		Setup:  func(d device.Device) (perf.Kernel, error) { return setup(d, n) },
	}
}

// setup fills x and y, and prepares the launch for the device's backend.
func setup(d device.Device, n int64) (k perf.Kernel, err error) {
	both, err := device.Random(d, device.Float32, 2*n, seed)
	if err != nil {
		return k, err
	}
	x := both.Slice(0, 4*n)
	y := both.Slice(4*n, 4*n)
	switch d := d.(type) {
	case cuda.Device:
		k.Launch, err = d.Prepare(cuda.Call{
			PTX: ptx, Name: "scale",
			Blocks: (n + threads - 1) / threads, Threads: threads,
			Args: []any{y, x, float32(a), n},
		})
	case cpu.Device:
		args := &C.scale_args{y: C.uintptr_t(y.Addr), x: C.uintptr_t(x.Addr), a: a, n: C.int64_t(n)}
		k.Launch = d.Prepare(C.scale_task, unsafe.Pointer(args))
	}
	k.Verify = func() error { return verify(d, y, n) }
	return k, err
}

// verify checks every element of y. It computes x from the seed, not from the device's copy.
func verify(d device.Device, y device.Buffer, n int64) error {
	got := make([]float64, n)
	if err := device.Floats(d, got, y, device.Float32, 0); err != nil {
		return err
	}
	for i := range n {
		want := a * device.Value(device.Float32, seed, i)
		if got[i] != want {
			return fmt.Errorf("y[%d] is %v, not %v", i, got[i], want)
		}
	}
	return nil
}
