package collective_test

import (
	"fmt"
	"log"

	"github.com/kernelgate/kernelgate/kernels/collective"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

// A collective is counted as nccl-tests counts it.
func ExampleFamily() {
	target := perf.Target{Backend: device.CUDA}
	c, err := collective.Family().Parse(target, "op=allreduce/bytes=1048576/ranks=8/nodes=1")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("algbw counts", c.Work.Bytes, "bytes")
	fmt.Println("busbw is", c.Work.Bus, "times algbw")
	// Output:
	// algbw counts 1048576 bytes
	// busbw is 1.75 times algbw
}
