package plan

import (
	"fmt"

	"github.com/kernelgate/kernelgate/perf/comm"
)

// An op is one kernel or collective of a step.
type op struct {
	kind     kind
	shape    shape // of a GEMM
	elements int64 // of the other kinds
	world    world // of a collective
	alone    bool  // the layout has one rank, which on a CPU gets every thread
}

type kind int

const (
	gemm kind = iota
	relu
	combine // two arrays into one: ReLU's mask in the backward pass, or a gradient's accumulation
	loss
	allreduce
	sendrecv
)

func (k kind) String() string {
	switch k {
	case gemm:
		return "GEMM"
	case allreduce:
		return "allreduce"
	case sendrecv:
		return "sendrecv"
	}
	return "pointwise"
}

func (k kind) isCollective() bool { return k == allreduce || k == sendrecv }

// arraysTouched is the number of arrays that a pointwise pass reads and writes.
var arraysTouched = map[kind]int64{relu: 2, combine: 3, loss: 5}

// A shape is a GEMM's m, n and k.
type shape [3]int64

func (s shape) floats() (m, n, k float64) { return float64(s[0]), float64(s[1]), float64(s[2]) }

// A world is the ranks of a collective, and the nodes that they are spread over.
type world struct{ ranks, nodes int64 }

func (w world) String() string { return comm.World{Ranks: int(w.ranks), Nodes: int(w.nodes)}.String() }

// streamLike returns the op and the size of the Bandwidth case that is most like a pointwise
// pass. Those cases move whole float64s of each of their arrays: two for copy, and three for axpy.
func (p *Profile) streamLike(o op) (name string, bytes int64) {
	bytes = arraysTouched[o.kind] * o.elements * p.ElementSize()
	if o.kind == relu {
		return "copy", roundUp(bytes, 2*8)
	}
	return "axpy", roundUp(bytes, 3*8)
}

// messageBytes is the size of a collective's case. Those cases move whole float32s.
func (p *Profile) messageBytes(o op) int64 { return roundUp(o.elements*p.ElementSize(), 4) }

func roundUp(n, multiple int64) int64 { return (n + multiple - 1) / multiple * multiple }

// caseOf names the case that measures an op.
func (p *Profile) caseOf(o op) string {
	switch o.kind {
	case gemm:
		return fmt.Sprintf("GEMM/impl=%s/dtype=%s/m=%d/n=%d/k=%d/batch=1", p.Impl, p.Dtype, o.shape[0], o.shape[1], o.shape[2])
	case allreduce, sendrecv:
		return fmt.Sprintf("Collective/op=%s/bytes=%d/%s", o.kind, p.messageBytes(o), o.world)
	}
	name, bytes := p.streamLike(o)
	return fmt.Sprintf("Bandwidth/op=%s/bytes=%d", name, bytes)
}
