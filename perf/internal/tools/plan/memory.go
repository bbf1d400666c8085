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

// fits reports whether a device has so much memory. A profile that does not say has no limit.
func (p *Profile) fits(gib float64) bool { return p.Memory <= 0 || gib <= p.Memory }

// stateBytes is the optimizer's state on one device: two moments for each weight. Beside
// 16-bit weights those are float32, and so is a further copy of the weight.
func (p *Profile) stateBytes(s mlp.Step) float64 {
	weights := float64(s.Layers/s.PP) * float64(s.Width/s.HP) * float64(s.Width)
	const float32Size = 4
	perWeight := 2 * p.ElementSize()
	if p.ElementSize() < float32Size {
		perWeight = 3 * float32Size
	}
	switch p.Optimizer {
	case workload.NoOptimizer:
		return 0
	case workload.ShardedAdam:
		return weights * float64(perWeight) / float64(s.DP)
	}
	return weights * float64(perWeight)
}
