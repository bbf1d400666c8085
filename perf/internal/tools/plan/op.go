package plan

import (
	"fmt"

	"github.com/kernelgate/kernelgate/perf/comm"
)

type kind int

const (
	gemm kind = iota
	relu
	combine // of two arrays into one: the mask, or an accumulation
	loss
	allreduce
	sendrecv
)

// arrays is how many a pointwise pass reads and writes.
var arrays = map[kind]int64{relu: 2, combine: 3, loss: 5}

func (k kind) String() string {
	return [...]string{"GEMM", "pointwise", "pointwise", "pointwise", "allreduce", "sendrecv"}[k]
}

// An op is one kernel or collective of a step.
type op struct {
	kind     kind
	shape    shape // of a GEMM
	elements int64 // of the others
	world    world // of a collective
	alone    bool  // the layout has one rank, which on a CPU gets every thread
}

// A shape is a GEMM's m, n and k.
type shape [3]int64

type world struct{ ranks, nodes int64 }

func (w world) String() string { return comm.World{Ranks: int(w.ranks), Nodes: int(w.nodes)}.String() }

// stream is the Bandwidth case that is most like a pointwise pass. Those move
// whole float64s of each array.
func (p *Profile) stream(o op) (name string, bytes int64) {
	name, stride := "axpy", int64(24)
	if o.kind == relu {
		name, stride = "copy", 16
	}
	return name, (arrays[o.kind]*o.elements*p.ElementSize() + stride - 1) / stride * stride
}

// message is a collective's bytes. Those cases move whole float32s.
func (p *Profile) message(o op) int64 { return (o.elements*p.ElementSize() + 3) / 4 * 4 }

// caseOf names the case that measures an op.
func (p *Profile) caseOf(o op) string {
	switch o.kind {
	case gemm:
		return fmt.Sprintf("GEMM/impl=%s/dtype=%s/m=%d/n=%d/k=%d/batch=1", p.Impl, p.Dtype, o.shape[0], o.shape[1], o.shape[2])
	case allreduce, sendrecv:
		return fmt.Sprintf("Collective/op=%s/bytes=%d/%s", o.kind, p.message(o), o.world)
	}
	name, bytes := p.stream(o)
	return fmt.Sprintf("Bandwidth/op=%s/bytes=%d", name, bytes)
}
