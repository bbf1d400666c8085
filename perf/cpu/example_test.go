package cpu_test

import (
	"fmt"
	"log"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/cpu"
	"github.com/kernelgate/kernelgate/perf/device"
)

// A kernel is a C function that does one thread's share of the work. ci/example in
// kernelgate's repository is a complete package with such a kernel.
func ExampleDevice() {
	var d device.Device // the harness passes this to a case's Setup
	// With cgo, these are C.scale_task and the address of a C.scale_args.
	var task, args unsafe.Pointer

	processor, ok := d.(cpu.Device)
	if !ok {
		log.Fatal("this kernel needs the CPU")
	}
	fmt.Printf("%d threads with %v\n", processor.Threads(), processor.ISA())

	// This is the kernel's Launch. It returns when every thread has finished.
	launch := processor.Prepare(task, args)
	if err := launch(); err != nil {
		log.Fatal(err)
	}
}

// A kernel that has a build for some instruction sets runs its portable one on the others.
func ExampleISA() {
	builds := map[cpu.ISA]string{
		cpu.Portable: "scale_portable",
		cpu.AVX2:     "scale_avx2",
	}
	for _, isa := range []cpu.ISA{cpu.AVX2, cpu.AVX512} { // in a case, this is Device.ISA
		build, ok := builds[isa]
		if !ok {
			build = builds[cpu.Portable]
		}
		fmt.Printf("--isa %v runs %s\n", isa, build)
	}
	// Output:
	// --isa avx2 runs scale_avx2
	// --isa avx512 runs scale_portable
}
