package driver_test

import (
	"fmt"

	"github.com/kernelgate/kernelgate/kernels/driver"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

// This lists the cases of the quick suite. A CPU has none.
func ExampleFamily() {
	for _, backend := range []string{device.CUDA, device.CPU} {
		for _, c := range driver.Family().Cases(perf.Target{Backend: backend}) {
			if c.Quick {
				fmt.Println(backend, c.Name)
			}
		}
	}
	// Output:
	// cuda op=pointer-attribute/memory=device/calls=100
	// cuda op=memory-info
	// cuda op=alloc/bytes=2097152
	// cuda op=launch/calls=100
	// cuda op=graph-launch/kernels=64
}
