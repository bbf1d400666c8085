package device_test

import (
	"fmt"
	"log"

	"github.com/kernelgate/kernelgate/perf/device"
)

// A seed gives the same numbers on every device, cut short so that each format holds them exactly.
func ExampleValue() {
	const seed = 1
	for i := range int64(3) {
		fmt.Printf("%+.6f %+.6f\n", device.Value(device.Float32, seed, i), device.Value(device.BFloat16, seed, i))
	}
	// Output:
	// +0.409095 +0.414062
	// -0.434537 -0.429688
	// +0.550618 +0.554688
}

// A kernel's Verify reads the result back, and computes what it should be from Value.
func ExampleFloats() {
	var d device.Device // the harness passes this to a case's Setup

	const n, seed = 1024, 1
	b, err := device.Random(d, device.Float32, n, seed)
	if err != nil {
		log.Fatal(err)
	}

	// Here the kernel runs, and doubles every element of b.

	got := make([]float64, n)
	if err := device.Floats(d, got, b, device.Float32, 0); err != nil {
		log.Fatal(err)
	}
	for i := range int64(n) {
		want := 2 * device.Value(device.Float32, seed, i)
		if got[i] != want {
			log.Fatalf("element %d is %v, not %v", i, got[i], want)
		}
	}
}

// Offsets and sizes are in bytes, so one allocation can hold several arrays.
func ExampleBuffer_Slice() {
	both := device.Buffer{Addr: 0x1000, Size: 2048} // in a case, this comes from Alloc
	size := 256 * device.Float32.Size()
	second := both.Slice(size, size)
	fmt.Printf("%d bytes at %#x\n", second.Size, second.Addr)
	// Output: 1024 bytes at 0x1400
}

func ExampleValues() {
	fmt.Printf("%+.6f\n", device.Values[float32](3, 1))
	// Output: [+0.409095 -0.434537 +0.550618]
}

// An element may differ from the reference by a share of its size, plus a fixed amount.
func ExampleCompare() {
	want := []float32{100, 0}
	fmt.Println(device.Compare([]float32{100.05, 1e-7}, want, 1e-3, 1e-6))
	fmt.Println(device.Compare([]float32{100.05, 1e-5}, want, 1e-3, 1e-6))
	// Output:
	// <nil>
	// element 1 is 1e-05, not 0; 1 of 2 are outside the tolerance
}

// An array needs no check of its own, since whatever uses it returns its error.
func ExampleArray() {
	var d device.Device // the harness passes this to a case's Setup

	counts := device.NewArray(d, []int32{1, 2, 3})

	// Here the kernel runs with counts as an argument, and doubles every element.

	if err := counts.Check([]int32{2, 4, 6}, 0, 0); err != nil {
		log.Fatal(err)
	}
}
