//go:build linux && cgo

package gemm_test

import (
	"encoding/binary"
	"fmt"
	"log"
	"testing"

	"github.com/kernelgate/kernelgate/kernels/gemm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/perftest"
)

// This multiplies two matrices of 2 by 2, which are written column by column.
func ExampleFloat32() {
	c := make([]float64, 4)
	// A family's Setup is given its device. An example has to borrow a testing.B to open one.
	testing.Benchmark(func(bench *testing.B) {
		d := perftest.CPU(bench, 1)
		product, err := gemm.Float32(d, "native", 2, 2, 2)
		check(err)

		a := upload(d, 1, 2, 3, 4)
		b := upload(d, 10, 0, 0, 100)
		result := upload(d, 0, 0, 0, 0)
		kernel, err := product(result, a, b)
		check(err)
		check(kernel.Launch())
		check(device.Floats(d, c, result, device.Float32, 0))
	})
	fmt.Println(c)
	// Output: [10 20 300 400]
}

func upload(d device.Device, values ...float32) device.Buffer {
	bytes, err := binary.Append(nil, binary.LittleEndian, values)
	check(err)
	buffer, err := d.Alloc(int64(len(bytes)))
	check(err)
	check(d.Write(buffer, bytes))
	return buffer
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
