//go:build linux && cgo

package dslash

import (
	_ "embed"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
)

//go:embed dslash.ptx
var ptx string

// dslash.cu must agree with these.
const (
	blockThreads = 128
	warp         = 32
	packBytes    = 16
)

func (s spec) onGPU(d cuda.Device) (*problem, error) {
	pack := int(packBytes / dtypes[s.dtype].Size())
	p := &problem{
		spec:   s,
		layout: newLayout(s.extent, 0, s.extent), // one lane, and one block
		fields: array{reals: s.fieldReals(), width: warp, pack: pack},
		links:  array{reals: s.linkReals(), width: warp, pack: pack},
		planes: 1,
	}
	if p.fields.reals%pack != 0 {
		p.fields.pack = 2 // a staggered float32 field has 6 reals
	}
	stencil := s.op
	if s.isWilson() {
		stencil = "wilson"
	}
	p.prepare = func(in, links, out device.Buffer) (func() error, error) {
		args := []any{in, links, out}
		for _, n := range s.extent {
			args = append(args, uint32(n))
		}
		args = append(args, uint32(s.ls), uint32(s.slab(d.Info().Cache)))
		return d.Prepare(cuda.Call{
			PTX:    ptx,
			Name:   "dslash_" + stencil + "_" + s.dtype,
			Blocks: kit.CeilDiv(s.elements(), blockThreads),
			Args:   args,
		})
	}
	return p, nil
}

// slab is how many planes of z the threads sweep along t together. It is the most whose
// inputs, at all values of t that a stencil reaches, fit in a quarter of the L2 cache.
// Only a quarter is counted because a large GPU's cache has two halves that may each hold
// a copy of a line, and because links and outputs stream through it too.
func (s spec) slab(cache int64) int {
	times := int64(3) // from t-1 to t+1
	if operators[s.op].hops == 16 {
		times = 7 // from t-3 to t+3
	}
	planeSites := int64(s.extent[0] / 2 * s.extent[1])
	planeBytes := planeSites * int64(s.ls*s.fieldReals()) * dtypes[s.dtype].Size()
	for slab := s.extent[2]; slab > 2; slab-- {
		if s.extent[2]%slab == 0 && int64(slab)*times*planeBytes <= cache/4 {
			return slab
		}
	}
	return 2
}
