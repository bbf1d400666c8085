package mlp_test

import (
	"fmt"
	"log"

	"github.com/kernelgate/kernelgate/perf/mlp"
)

func ExampleParse() {
	step, err := mlp.Parse("dp=2/hp=2/pp=4/microbatches=8/layers=16/width=1024/batch=512")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d ranks, %d samples in a microbatch\n", step.Ranks(), step.Microbatch())
	// Output: 16 ranks, 32 samples in a microbatch
}

func ExampleStep_Check() {
	step := mlp.Step{
		Layout: mlp.Layout{DP: 1, HP: 1, PP: 5, Microbatches: 4},
		Model:  mlp.Model{Layers: 12, Width: 1024, Batch: 512},
	}
	fmt.Println(step.Check())
	// Output: pp=5 does not divide the model's 12 layers
}

// This prints each stage's forward (F) and backward (B) passes, without the transfers between them.
func ExampleLayout_Schedule() {
	layout := mlp.Layout{DP: 1, HP: 1, PP: 3, Microbatches: 4}
	for stage := range layout.PP {
		fmt.Printf("stage %d:", stage)
		for _, task := range layout.Schedule(stage) {
			switch task.Kind {
			case mlp.Forward:
				fmt.Printf(" F%d", task.Microbatch)
			case mlp.Backward:
				fmt.Printf(" B%d", task.Microbatch)
			}
		}
		fmt.Println()
	}
	// Output:
	// stage 0: F0 F1 F2 B0 F3 B1 B2 B3
	// stage 1: F0 F1 B0 F2 B1 F3 B2 B3
	// stage 2: F0 B0 F1 B1 F2 B2 F3 B3
}
