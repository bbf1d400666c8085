package optimizer_test

import (
	"fmt"
	"log"

	"github.com/kernelgate/kernelgate/kernels/optimizer"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

// Sharding the moments over 8 ranks saves each rank more than half of its memory.
func ExampleFamily() {
	target := perf.Target{Backend: device.CUDA}
	for _, schedule := range []string{"allreduce", "sharded"} {
		name := "op=adam/schedule=" + schedule + "/dtype=float32/n=1048576/ranks=8/nodes=1"
		c, err := optimizer.Family().Parse(target, name)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(schedule, "takes", c.Memory>>10, "KiB")
	}
	// Output:
	// allreduce takes 20480 KiB
	// sharded takes 9728 KiB
}
