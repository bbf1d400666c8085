package plan

import "github.com/kernelgate/kernelgate/perf/mlp"

// work is the time that a rank spends on a part of the step.
type work struct {
	compute    float64 // seconds in its own kernels
	reducing   float64 // seconds in allreduces
	reductions int64   // the number of those
}

// plus returns w with the other work done so many times.
func (w work) plus(other work, times int64) work {
	return work{
		compute:    w.compute + float64(times)*other.compute,
		reducing:   w.reducing + float64(times)*other.reducing,
		reductions: w.reductions + times*other.reductions,
	}
}

func (w work) seconds() float64 { return w.compute + w.reducing }

// costs are the work of one stage for one microbatch.
type costs struct {
	layer             [2]work   // the forward pass through one even layer, and one odd layer
	forward, backward work      // the passes through all of the stage's layers
	loss              work      // on the last stage
	accumulate        work      // in each backward pass but the first
	gradients         work      // their allreduces, once at the end of the step
	links             []float64 // the seconds of a transfer between each stage and the next
}

// costs prices the ops that kernels/training launches for a step. It leaves their prices in sim.stepPrices.
func (sim *simulator) costs(s mlp.Step) (c costs) {
	sim.stepPrices = sim.stepPrices[:0]
	alone := s.Ranks() == 1
	product := func(m, n, k int64) float64 {
		return sim.seconds(op{kind: gemm, shape: shape{m, n, k}, alone: alone})
	}
	pointwise := func(k kind, elements int64) float64 {
		return sim.seconds(op{kind: k, elements: elements, alone: alone})
	}
	reduce := func(elements int64, w world) work {
		if w.ranks == 1 {
			return work{}
		}
		return work{reducing: sim.seconds(op{kind: allreduce, elements: elements, world: w}), reductions: 1}
	}

	samples := s.Microbatch()
	layers := s.Layers / s.PP
	at := placement{Layout: s.Layout, perNode: sim.PerNode}
	// All even layers cost the same, and so do all odd ones.
	for parity := range min(layers, 2) {
		count := (layers + 1 - parity) / 2
		in, out := s.Shard(parity)
		forward := work{compute: product(out, samples, in) + pointwise(relu, out*samples)}
		backward := work{compute: pointwise(combine, out*samples) + product(in, out, samples) + product(samples, in, out)}

		// The ranks of a layer add up their partial results: going forward after an odd
		// layer, and going backward after an even one.
		partialSums := reduce(samples*s.Width, at.acrossWidth())
		if parity == 1 {
			forward = forward.plus(partialSums, 1)
		} else {
			backward = backward.plus(partialSums, 1)
		}

		c.layer[parity] = forward
		c.forward = c.forward.plus(forward, count)
		c.backward = c.backward.plus(backward, count)
		if s.Microbatches > 1 {
			c.accumulate = c.accumulate.plus(work{compute: pointwise(combine, in*out)}, count)
		}
		c.gradients = c.gradients.plus(reduce(in*out, at.acrossBatch()), count)
	}
	c.loss.compute = pointwise(loss, samples*s.Width)

	var linkByNodes [3]float64 // a link spans 1 node or 2, so a long pipeline needs only two prices
	for stage := range s.PP - 1 {
		w := at.link(stage)
		if linkByNodes[w.nodes] == 0 {
			linkByNodes[w.nodes] = sim.seconds(op{kind: sendrecv, elements: samples * s.Width, world: w})
		}
		c.links = append(c.links, linkByNodes[w.nodes])
	}
	return c
}
