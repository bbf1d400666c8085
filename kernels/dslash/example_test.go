package dslash_test

import (
	"fmt"
	"log"

	"github.com/kernelgate/kernelgate/kernels/dslash"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

// Parse makes a case for a lattice that no suite lists.
func ExampleFamily() {
	target := perf.Target{Backend: device.CPU}
	c, err := dslash.Family().Parse(target, "op=dwf4/dtype=float32/L=24x24x24x48/Ls=16")
	if err != nil {
		log.Fatal(err)
	}
	const elements = 24 * 24 * 24 * 48 / 2 * 16 // the even sites of every slice
	fmt.Println(c.Work.Flops/elements, "flops for each site")
	fmt.Println(c.Work.Bytes/elements, "bytes for each site")
	// Output:
	// 1344 flops for each site
	// 228 bytes for each site
}
