package cuda_test

import (
	"errors"
	"fmt"
	"log"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
)

// This launches a kernel that is declared as
//
//	extern "C" __global__ void scale(float *y, const float *x, float a, long long n)
//
// ci/example in kernelgate's repository is a complete package with this kernel.
func ExampleDevice() {
	var gpu cuda.Device // the device that the harness passes to Setup, on a machine with a GPU
	var ptx string      // the kernel's PTX, from go:embed

	const n = 1 << 20
	x, err := device.Random(gpu, device.Float32, n, 1)
	if err != nil {
		log.Fatal(err)
	}
	y, err := gpu.Alloc(x.Size)
	if err != nil {
		log.Fatal(err)
	}

	const threads = 256
	launch, err := gpu.Prepare(cuda.Call{
		PTX:     ptx,
		Name:    "scale",
		Blocks:  (n + threads - 1) / threads,
		Threads: threads,
		Args:    []any{y, x, float32(0.5), int64(n)}, // exactly the kernel's types
	})
	if err != nil {
		log.Fatal(err)
	}
	// This is the kernel's Launch. It only queues the work.
	if err := launch(); err != nil {
		log.Fatal(err)
	}
}

// This multiplies two square matrices with cuBLAS.
func ExampleBLAS() {
	var gpu cuda.Device       // the device that the harness passes to Setup, on a machine with a GPU
	var a, b, c device.Buffer // of n by n elements each, from device.Random

	blas, err := gpu.BLAS()
	if errors.Is(err, device.ErrUnsupported) {
		fmt.Println("no cuBLAS here") // a Setup returns err, and its case is skipped
		return
	}
	if err != nil {
		log.Fatal(err)
	}

	const n = 1024
	launch, err := blas.Prepare(cuda.GEMM{Type: device.Float32, M: n, N: n, K: n, Batch: 1, A: a, B: b, C: c})
	if err != nil {
		log.Fatal(err)
	}
	if err := launch(); err != nil {
		log.Fatal(err)
	}
}

// This launches a kernel from a fatbin, on a grid of two dimensions and with 96 KiB of shared memory:
//
//	blur<<<dim3(width / 32, height / 8), dim3(32, 8), 96 << 10>>>(out, in, width)
func ExampleLaunch() {
	var gpu cuda.Device // the device that the harness passes to Setup, on a machine with a GPU
	var fatbin string   // the output of nvcc -fatbin, from go:embed

	const width, height = 4096, 2048
	in := device.NewArray(gpu, device.Values[float32](width*height, 1))
	out := device.NewArray(gpu, make([]float32, width*height))
	launch, err := gpu.PrepareLaunch(cuda.Launch{
		Module:      fatbin,
		Name:        "blur",
		Grid:        cuda.Dim3{width / 32, height / 8},
		Block:       cuda.Dim3{32, 8},
		SharedBytes: 96 << 10,
		Args:        []any{out, in, int32(width)},
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := launch(); err != nil {
		log.Fatal(err)
	}
}

// This calls a team's own code, which sorts with CUB. ci/example/softmax in kernelgate's
// repository is a complete package with a host function.
func ExampleHostFunc() {
	var gpu cuda.Device // the device that the harness passes to Setup, on a machine with a GPU
	// These stand for C functions, called through cgo, that return a cudaError_t.
	var makeWorkspace, sortKeys func(stream unsafe.Pointer) int

	checked := func(f func(unsafe.Pointer) int) cuda.HostFunc {
		return func(stream unsafe.Pointer) error {
			if status := f(stream); status != 0 {
				return fmt.Errorf("CUDA error %d", status)
			}
			return nil
		}
	}
	if err := gpu.RunHost(checked(makeWorkspace)); err != nil {
		log.Fatal(err)
	}
	launch, err := gpu.PrepareHost(checked(sortKeys))
	if err != nil {
		log.Fatal(err)
	}
	if err := launch(); err != nil {
		log.Fatal(err)
	}
}
