package gemm_test

import (
	"fmt"
	"log"

	"github.com/kernelgate/kernelgate/kernels/gemm"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

// Parse makes a case for a shape that no suite lists.
func ExampleFamily() {
	target := perf.Target{Backend: device.CPU}
	c, err := gemm.Family().Parse(target, "impl=native/dtype=float32/m=300/n=200/k=100/batch=1")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.Work.Flops, "flops")
	fmt.Println(c.Work.Bytes, "bytes")
	// Output:
	// 12000000 flops
	// 440000 bytes
}
