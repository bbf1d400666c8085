package training_test

import (
	"fmt"

	"github.com/kernelgate/kernelgate/kernels/training"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// The quick suite runs a model on one device, and then splits it over the ranks in each way.
func ExampleFamily() {
	target := perf.Target{
		Backend: device.CPU,
		World:   comm.World{Ranks: 2, Nodes: 1},
		Model:   mlp.Model{Layers: 4, Width: 64, Batch: 32},
	}
	for _, c := range training.Family().Cases(target) {
		if c.Quick {
			fmt.Println(c.Name)
		}
	}
	// Output:
	// dp=1/hp=1/pp=1/microbatches=1/layers=4/width=64/batch=32/ranks=1/nodes=1
	// dp=2/hp=1/pp=1/microbatches=1/layers=4/width=64/batch=32/ranks=2/nodes=1
	// dp=1/hp=2/pp=1/microbatches=1/layers=4/width=64/batch=32/ranks=2/nodes=1
	// dp=1/hp=1/pp=2/microbatches=4/layers=4/width=64/batch=32/ranks=2/nodes=1
}
