// Package softmax gates a host function in a library that nvcc has built. Run make first.
package softmax

// #include "library.h"
import "C"

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/dl"
)

const libraryPath = "./libsoftmax.so" // tests and workers run in the package's folder

var family = perf.Family{Name: "Softmax", Cases: cases}

func cases(perf.Target) []perf.Case {
	return []perf.Case{softmax(4, 1000), softmax(1024, 15000)}
}

func softmax(rows, columns int64) perf.Case {
	bytes := 8 * rows * columns
	return perf.Case{
		Name:   fmt.Sprintf("rows=%d/columns=%d", rows, columns),
		Quick:  true,
		Work:   perf.Work{Bytes: bytes},
		Memory: bytes,
		Setup:  perf.OnGPU(func(gpu cuda.Device) (perf.Kernel, error) { return setup(gpu, rows, columns) }),
	}
}

func setup(gpu cuda.Device, rows, columns int64) (k perf.Kernel, err error) {
	library, err := load()
	if err != nil {
		return k, err
	}
	values := device.Values[float32](rows*columns, 1)
	result := device.NewArray(gpu, make([]float32, len(values)))
	x, xErr := device.NewArray(gpu, values).Buffer()
	y, yErr := result.Buffer()
	if err := errors.Join(xErr, yErr); err != nil {
		return k, err
	}
	k.Verify = func() error { return result.Check(reference(values, int(columns)), 1e-4, 0) }
	k.Launch, err = gpu.PrepareHost(func(stream unsafe.Pointer) error {
		status := C.softmax(library, C.uintptr_t(y.Addr), C.uintptr_t(x.Addr), C.int(rows), C.int(columns), stream)
		if status != 0 {
			return fmt.Errorf("softmax returned CUDA error %d", status)
		}
		return nil
	})
	return k, err
}

func load() (functions C.library, err error) {
	library, err := dl.Open(libraryPath)
	if err != nil {
		return functions, err
	}
	err = dl.Bind(library, &functions, "softmax")
	return functions, err
}

func reference(x []float32, columns int) []float32 {
	y := make([]float32, 0, len(x))
	for row := range slices.Chunk(x, columns) {
		sum := 0.0
		for _, v := range row {
			sum += math.Exp(float64(v))
		}
		for _, v := range row {
			y = append(y, float32(math.Exp(float64(v))/sum))
		}
	}
	return y
}
