package plan

import "github.com/kernelgate/kernelgate/perf/mlp"

// Optimizers are the kinds of state that a step may keep. The first is the default.
var Optimizers = []string{adam, shardedAdam, noOptimizer}

const (
	adam        = "adam"
	shardedAdam = "sharded-adam" // each of the dp replicas holds its share, as in ZeRO's first stage
	noOptimizer = "none"
)

// gib is the memory that the fullest device needs.
func (p *Profile) gib(s mlp.Step) float64 {
	bytes := float64(s.Elements())*float64(p.element()) + p.stateBytes(s)
	return bytes / (1 << 30)
}

// stateBytes is the optimizer's state on one device: two moments for each weight. Beside
// 16-bit weights those are float32, and so is a further copy of the weight.
func (p *Profile) stateBytes(s mlp.Step) float64 {
	weights := float64(s.Layers/s.PP) * float64(s.Width/s.HP) * float64(s.Width)
	perWeight := 2 * p.element()
	if p.element() < 4 {
		perWeight = 3 * 4
	}
	switch p.Optimizer {
	case noOptimizer:
		return 0
	case shardedAdam:
		return weights * float64(perWeight) / float64(s.DP)
	}
	return weights * float64(perWeight)
}
