package plan

import (
	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// gib is the memory that the fullest device needs.
func (p *Profile) gib(s mlp.Step) float64 {
	bytes := float64(s.Elements())*float64(p.ElementSize()) + p.stateBytes(s)
	return bytes / (1 << 30)
}

// stateBytes is the optimizer's state on one device: two moments for each weight. Beside
// 16-bit weights those are float32, and so is a further copy of the weight.
func (p *Profile) stateBytes(s mlp.Step) float64 {
	weights := float64(s.Layers/s.PP) * float64(s.Width/s.HP) * float64(s.Width)
	perWeight := 2 * p.ElementSize()
	if p.ElementSize() < 4 {
		perWeight = 3 * 4
	}
	switch p.Optimizer {
	case workload.NoOptimizer:
		return 0
	case workload.ShardedAdam:
		return weights * float64(perWeight) / float64(s.DP)
	}
	return weights * float64(perWeight)
}
