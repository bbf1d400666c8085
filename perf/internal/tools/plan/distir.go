package plan

import (
	"math/bits"

	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// DistIR is the machine and the cost model of DistIR's grid search (microsoft/dist-ir
// at 995cf41). Its settings are two accidents of the published numbers. A third, a
// reduction of gradients over the wrong group, is not reproduced.
type DistIR struct {
	WideSends    bool // a transfer costs 16 bytes an element
	LoadsWeights bool // bringing the weights and the samples to the devices is part of the step
}

// DistIR's constants, in flops, bytes and seconds.
const (
	distirArithmetic = 1e14
	distirMemory     = 1.2e12
	distirNetwork    = 200 * 8e9
	distirSplit      = 1e-6 // cutting the inputs, or the labels, into microbatches
)

// Builtin returns the profile of that name, or nil. It has the given GiB a device.
func Builtin(name string, memory float64) *Profile {
	d := map[string]*DistIR{"distir": {WideSends: true, LoadsWeights: true}, "distir-corrected": {}}[name]
	if d == nil {
		return nil
	}
	return &Profile{Name: name, Options: workload.Options{Dtype: "float32", Memory: memory}, distir: d}
}

func (d *DistIR) notes() (notes []string) {
	if d.WideSends {
		notes = append(notes, "as in DistIR's published numbers, a transfer costs 16 bytes an element")
	}
	if d.LoadsWeights {
		notes = append(notes, "as in DistIR's published numbers, loading the weights counts as part of the step")
	}
	return notes
}

func (d *DistIR) price(o op) float64 {
	elements := float64(o.elements)
	switch o.kind {
	case gemm:
		m, n, k := float64(o.shape[0]), float64(o.shape[1]), float64(o.shape[2])
		return 2*m*n*k/distirArithmetic + 2*k*(m+n)/distirMemory
	case allreduce:
		return busFactor(o.world.ranks) * 4 * elements / distirNetwork
	case sendrecv:
		if d.WideSends {
			return 16 * elements / distirNetwork
		}
		return 4 * elements / distirNetwork
	case loss: // and its gradient
		return 8 * elements / distirArithmetic
	}
	return 4 * elements / distirArithmetic
}

// inGrid reports whether DistIR's search has the layout.
func inGrid(s mlp.Step) bool {
	if bits.OnesCount64(uint64(s.Ranks()*s.Microbatches)) != 1 {
		return false
	}
	return s.PP == 1 || 4*s.Microbatches*s.Microbatches <= s.Batch/s.DP
}

// follow is DistIR's schedule, which goes in rounds. In each, every stage that the
// first microbatch has reached takes one task, changing direction if it can. Then
// they all pass their results on.
func (d *DistIR) follow(p *pipeline, s mlp.Step, c costs) {
	last := s.PP - 1
	if d.LoadsWeights && s.DP == 1 {
		p.transfer(0, 0, d.price(op{kind: sendrecv, elements: (2*s.Batch + s.Layers*s.Width) * s.Width}))
	}
	if last > 0 {
		p.run(Forward, 0, mlp.None, work{compute: 2 * distirSplit})
	}
	type progress struct {
		forward, backward int64
		wentForward       bool
	}
	stages := make([]progress, s.PP)
	for round := int64(0); stages[0].backward < s.Microbatches; round++ {
		var links []int64
		for stage := range min(round+1, s.PP) {
			at := &stages[stage]
			inputs, gradients := s.Microbatches, at.forward
			if stage > 0 {
				inputs = stages[stage-1].forward
			}
			if stage < last {
				gradients = stages[stage+1].backward
			}
			switch canReturn := at.backward < gradients; {
			case at.forward < inputs && (!at.wentForward || !canReturn):
				d.forward(p, s, c, stage, at.forward)
				at.forward, at.wentForward, links = at.forward+1, true, append(links, stage)
			case canReturn:
				p.run(Backward, stage, at.backward, c.backward.plus(c.accumulate, min(at.backward, 1)))
				at.backward, at.wentForward, links = at.backward+1, false, append(links, stage-1)
			}
		}
		for _, link := range links {
			if link >= 0 && link < last {
				p.transfer(link, link+1, c.links[link])
			}
		}
	}
}

// forward may have to fetch the weights and the labels, which start on the first stage.
func (d *DistIR) forward(p *pipeline, s mlp.Step, c costs, stage, microbatch int64) {
	fetches := d.LoadsWeights && stage > 0
	if fetches && microbatch == 0 {
		for layer := range s.Layers / s.PP {
			p.transfer(0, stage, d.price(op{kind: sendrecv, elements: s.Width * s.Width / s.HP}))
			p.run(Forward, stage, microbatch, c.layer[layer%2])
		}
	} else {
		p.run(Forward, stage, microbatch, c.forward)
	}
	if stage == s.PP-1 {
		if fetches {
			p.transfer(0, stage, c.links[0])
		}
		p.run(Forward, stage, microbatch, c.loss)
	}
}
