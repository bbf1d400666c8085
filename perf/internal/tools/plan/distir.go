package plan

import (
	"math/bits"

	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// DistIR is the machine and the cost model of DistIR's grid search (microsoft/dist-ir
// at 995cf41). Its settings reproduce two accidents of the published numbers. A third, a
// reduction of gradients over the wrong group, is not reproduced.
type DistIR struct {
	WideSends    bool // a transfer costs 16 bytes an element
	LoadsWeights bool // bringing the weights and the samples to the devices is part of the step
}

// DistIR's constants.
const (
	distirArithmetic = 1e14      // flops a second
	distirMemory     = 1.2e12    // bytes a second
	distirNetwork    = 200 * 8e9 // bytes a second
	distirSplit      = 1e-6      // seconds to cut the inputs, or the labels, into microbatches
)

// Builtin returns the profile of that name, or nil. memory is its GiB a device.
func Builtin(name string, memory float64) *Profile {
	var model *DistIR
	switch name {
	case "distir":
		model = &DistIR{WideSends: true, LoadsWeights: true}
	case "distir-corrected":
		model = &DistIR{}
	default:
		return nil
	}
	return &Profile{Name: name, Options: workload.Options{Dtype: "float32", Memory: memory}, distir: model}
}

func (d *DistIR) assumptions() (notes []string) {
	if d.WideSends {
		notes = append(notes, "as in DistIR's published numbers, a transfer costs 16 bytes an element")
	}
	if d.LoadsWeights {
		notes = append(notes, "as in DistIR's published numbers, loading the weights counts as part of the step")
	}
	return notes
}

// seconds is the time of an op by DistIR's formulas.
func (d *DistIR) seconds(o op) float64 {
	elements := float64(o.elements)
	switch o.kind {
	case gemm:
		m, n, k := o.shape.floats()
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

// inDistIRGrid reports whether DistIR's search has a step's layout.
func inDistIRGrid(s mlp.Step) bool {
	if !isPowerOfTwo(s.Ranks() * s.Microbatches) {
		return false
	}
	return s.PP == 1 || 4*s.Microbatches*s.Microbatches <= s.Batch/s.DP
}

func isPowerOfTwo(n int64) bool { return bits.OnesCount64(uint64(n)) == 1 }

// progress counts the microbatches that a stage has passed in each direction.
type progress struct {
	forward, backward int64
	wentForward       bool // in its latest task
}

// follow runs DistIR's schedule, which goes in rounds. In each, every stage that the
// first microbatch has reached takes one task, changing direction if it can. Then
// they all pass their results on.
func (d *DistIR) follow(p *pipeline, s mlp.Step, c costs) {
	last := s.PP - 1
	if d.LoadsWeights && s.DP == 1 {
		samplesAndWeights := (2*s.Batch + s.Layers*s.Width) * s.Width
		p.transfer(0, 0, d.seconds(op{kind: sendrecv, elements: samplesAndWeights}))
	}
	if last > 0 {
		p.run(Forward, 0, mlp.None, work{compute: 2 * distirSplit})
	}
	stages := make([]progress, s.PP)
	for round := int64(0); stages[0].backward < s.Microbatches; round++ {
		var links []int64 // link i joins stage i to the next
		for stage := range min(round+1, s.PP) {
			at := &stages[stage]
			inputs := s.Microbatches
			if stage > 0 {
				inputs = stages[stage-1].forward
			}
			gradients := at.forward
			if stage < last {
				gradients = stages[stage+1].backward
			}
			canGoForward := at.forward < inputs
			canGoBackward := at.backward < gradients
			switch {
			case canGoForward && (!at.wentForward || !canGoBackward):
				d.forward(p, s, c, stage, at.forward)
				at.forward++
				at.wentForward = true
				links = append(links, stage)
			case canGoBackward:
				accumulations := min(at.backward, 1) // none for the first microbatch
				p.run(Backward, stage, at.backward, c.backward.plus(c.accumulate, accumulations))
				at.backward++
				at.wentForward = false
				links = append(links, stage-1)
			}
		}
		for _, link := range links {
			if link >= 0 && link < last {
				p.transfer(link, link+1, c.links[link])
			}
		}
	}
}

// forward runs a forward pass. It may have to fetch the weights and the labels, which start on the first stage.
func (d *DistIR) forward(p *pipeline, s mlp.Step, c costs, stage, microbatch int64) {
	fetches := d.LoadsWeights && stage > 0
	if fetches && microbatch == 0 {
		for layer := range s.Layers / s.PP {
			p.transfer(0, stage, d.seconds(op{kind: sendrecv, elements: s.Width * s.Width / s.HP}))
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
