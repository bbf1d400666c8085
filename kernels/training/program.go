//go:build linux && cgo

package training

import (
	"github.com/kernelgate/kernelgate/kernels/gemm"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// A program is one rank's launches for a step, in order.
//
// The backward pass keeps its matrices transposed. Let a layer have the weights A and the
// inputs X, and let G be the transposed gradient of its outputs A X. Then the transposed
// gradient of A is X G, and that of X is G A. So no product needs a transposed operand,
// and all three are of the kind that the GEMM family measures.
type program struct {
	shard
	d      device.Device
	engine engine
	impl   string
	world  comm.Comm
	// The ranks that share this rank's layers (hp), and those that have the same part of
	// the model for other samples (dp). Each is nil if the layout does not split that way.
	acrossWidth, acrossBatch comm.Group

	products  map[[3]int64]gemm.Product // by m, n and k
	libraries map[string]string
	launches  []func() error
	err       error // the first failure of build, after which no kernel is added
}

func (p *program) launch() error {
	for _, launch := range p.launches {
		if err := launch(); err != nil {
			return err
		}
	}
	return nil
}

// build lists the launches: the stage's part of the pipeline's schedule, and then the
// sums of the gradients over the batch.
func (p *program) build() error {
	p.products = map[[3]int64]gemm.Product{}
	for _, task := range p.Schedule(p.stage) {
		switch task.Kind {
		case mlp.Forward:
			p.forward(task.Microbatch)
		case mlp.Backward:
			p.backward(task.Microbatch)
		case mlp.Upstream:
			p.exchangeUpstream(task)
		case mlp.Downstream:
			p.exchangeDownstream(task)
		}
	}
	for _, g := range p.gradients {
		p.allReduce(p.acrossBatch, g)
	}
	return p.err
}

// activation is a microbatch's values after so many of the stage's layers.
func (p *program) activation(microbatch, depth int64) device.Buffer {
	if depth == 0 && p.stage == 0 {
		return p.partOf(p.inputs, microbatch)
	}
	return p.activations[microbatch%p.InFlight(p.stage)][depth]
}

// partOf is a microbatch's part of a buffer that covers all of the rank's samples.
func (p *program) partOf(b device.Buffer, microbatch int64) device.Buffer {
	size := b.Size / p.Microbatches
	return b.Slice(microbatch*size, size)
}

// forward takes a microbatch through the stage's layers.
func (p *program) forward(microbatch int64) {
	samples := p.Microbatch()
	for layer := range p.layers() {
		in, out := p.Shard(layer)
		x := p.activation(microbatch, layer)
		y := p.activation(microbatch, layer+1)
		p.multiply(y, p.weights[layer], x, out, samples, in)
		if layer%2 == 1 { // the layer is split by input, so y is a partial sum
			p.allReduce(p.acrossWidth, y)
		}
		p.pass(pass{op: relu, out: y, rows: out, columns: samples})
	}
	if p.isLast() {
		p.compareWithLabels(microbatch)
	}
}

// compareWithLabels computes the loss's gradient, from which the backward pass starts,
// and each sample's part of the loss.
func (p *program) compareWithLabels(microbatch int64) {
	gradient := pass{
		op:      residual,
		out:     p.outputGradient(),
		x:       p.activation(microbatch, p.layers()),
		y:       p.partOf(p.labels, microbatch),
		rows:    p.Width,
		columns: p.Microbatch(),
		scale:   1 / float32(p.Batch),
	}
	p.pass(gradient)

	losses := gradient // it reads the same matrices
	losses.op = loss
	losses.out = p.partOf(p.losses, microbatch)
	losses.scale /= 2
	p.pass(losses)
}

// backward takes a microbatch's gradient back through the stage's layers.
func (p *program) backward(microbatch int64) {
	samples := p.Microbatch()
	g := p.deltas[0]    // the gradient of the layer's outputs
	next := p.deltas[1] // and of its inputs
	for layer := p.layers() - 1; layer >= 0; layer-- {
		in, out := p.Shard(layer)
		x := p.activation(microbatch, layer)
		y := p.activation(microbatch, layer+1)
		p.pass(pass{op: mask, out: g, x: y, rows: out, columns: samples})
		// The first microbatch sets the weights' gradient, and the others add to it.
		if microbatch == 0 {
			p.multiply(p.gradients[layer], x, g, in, out, samples)
		} else {
			p.multiply(p.scratch, x, g, in, out, samples)
			p.pass(pass{op: add, out: p.gradients[layer], x: p.scratch, rows: in, columns: out})
		}
		p.multiply(next, g, p.weights[layer], samples, in, out)
		if layer%2 == 0 { // the layer is split by output, so next is a partial sum
			p.allReduce(p.acrossWidth, next)
		}
		g, next = next, g
	}
}

// exchangeUpstream sends a gradient to the stage before, and receives activations from it.
func (p *program) exchangeUpstream(task mlp.Task) {
	var src, dst device.Buffer
	if task.Microbatch != mlp.None {
		src = p.inputGradient()
	}
	if task.Received != mlp.None {
		dst = p.activation(task.Received, 0)
	}
	p.exchange(dst, src, p.world.Rank()-int(p.HP))
}

// exchangeDownstream sends activations to the stage after, and receives a gradient from it.
func (p *program) exchangeDownstream(task mlp.Task) {
	var src, dst device.Buffer
	if task.Microbatch != mlp.None {
		src = p.activation(task.Microbatch, p.layers())
	}
	if task.Received != mlp.None {
		dst = p.outputGradient()
	}
	p.exchange(dst, src, p.world.Rank()+int(p.HP))
}

// The functions below each add one launch.

func (p *program) pass(one pass) {
	if p.err != nil {
		return
	}
	launch, err := p.engine(one)
	if err != nil {
		p.err = err
		return
	}
	p.launches = append(p.launches, launch)
}

// multiply adds c = a b, where a is m by k and b is k by n.
func (p *program) multiply(c, a, b device.Buffer, m, n, k int64) {
	if p.err != nil {
		return
	}
	shape := [3]int64{m, n, k}
	if p.products[shape] == nil {
		p.products[shape], p.err = gemm.Float32(p.d, p.impl, m, n, k)
		if p.err != nil {
			return
		}
	}
	kernel, err := p.products[shape](c, a, b)
	if err != nil {
		p.err = err
		return
	}
	p.launches = append(p.launches, kernel.Launch)
	p.libraries = kernel.Libraries
}

// allReduce sums a buffer over a group, in place. A nil group needs no sum.
func (p *program) allReduce(g comm.Group, b device.Buffer) {
	if g != nil {
		p.launches = append(p.launches, func() error { return g.AllReduce(device.Float32, b, b) })
	}
}

func (p *program) exchange(dst, src device.Buffer, peer int) {
	p.launches = append(p.launches, func() error { return p.world.Exchange(device.Float32, dst, src, peer) })
}
