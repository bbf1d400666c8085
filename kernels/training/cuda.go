//go:build linux && cgo

package training

import (
	_ "embed"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf/cuda"
)

//go:embed training.ptx
var ptx string

// training.cu must agree with these.
const (
	blockElements = 256 * 4 // what a block of relu or add covers: 256 threads, each with 4 elements
	tile          = 32      // the side of the square that a block of mask or residual transposes
)

var kernelNames = [...]string{
	cut:      "training_cut",
	relu:     "training_relu",
	add:      "training_add",
	mask:     "training_mask",
	residual: "training_residual",
	loss:     "training_loss",
}

func onGPU(d cuda.Device) (engine, error) {
	return func(p pass) (func() error, error) {
		return d.Prepare(cuda.Call{
			PTX:    ptx,
			Name:   kernelNames[p.op],
			Blocks: p.blocks(),
			Args:   []any{p.out, p.x, p.y, p.rows, p.columns, p.stride, p.scale},
		})
	}, nil
}

// blocks is the size of the pass's grid.
func (p pass) blocks() int64 {
	switch p.op {
	case mask, residual:
		return kit.CeilDiv(p.rows, tile) * kit.CeilDiv(p.columns, tile)
	case cut, loss:
		return p.columns
	}
	return kit.CeilDiv(p.rows*p.columns, blockElements)
}
