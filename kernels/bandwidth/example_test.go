package bandwidth_test

import (
	"fmt"

	"github.com/kernelgate/kernelgate/kernels/bandwidth"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

// This lists the cases that the quick suite has for the CPU, with the work of one launch.
func ExampleFamily() {
	for _, c := range bandwidth.Family().Cases(perf.Target{Backend: device.CPU}) {
		if c.Quick {
			fmt.Println(c.Name, "has", c.Work.Flops, "flops")
		}
	}
	// Output:
	// op=axpy/bytes=786432 has 65536 flops
	// op=axpy/bytes=201326592 has 16777216 flops
	// op=copy/bytes=201326592 has 0 flops
	// op=triad/bytes=201326592 has 16777216 flops
	// op=dot/bytes=201326592 has 25165824 flops
}
