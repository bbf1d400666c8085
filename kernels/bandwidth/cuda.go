//go:build linux && cgo

package bandwidth

import (
	_ "embed"
	"errors"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
)

//go:embed bandwidth.ptx
var ptx string

const (
	// blockElements is what a block covers in bandwidth.cu: 256 threads, each with 2 pairs.
	blockElements = 256 * 2 * 2
	// dotBlocksPerSM limits the grid of a dot. An SM holds 4, 6 or 8 blocks at once,
	// depending on the GPU. This is a multiple of each, so no last wave is partly empty.
	dotBlocksPerSM = 24
)

func (s spec) onGPU(d cuda.Device) (perf.Kernel, error) {
	switch s.op {
	case "launch", "roundtrip":
		return s.latency(d)
	case "d2d", "p2p":
		return s.deviceCopy(d)
	case "h2d", "d2h":
		return s.hostCopy(d)
	}
	blocks := kit.CeilDiv(s.elements(), blockElements)
	if s.op == "dot" {
		blocks = min(blocks, dotBlocksPerSM*int64(d.SMs()))
	}
	a, err := s.allocate(d, blocks)
	if err != nil {
		return perf.Kernel{}, err
	}
	launch, err := d.Prepare(cuda.Call{
		PTX:    ptx,
		Name:   "bandwidth_" + s.op,
		Blocks: blocks,
		Args:   []any{a.x, a.y, a.z, s.elements(), float64(triadScale)},
	})
	return perf.Kernel{Launch: launch, Verify: a.verify}, err
}

// latency launches a kernel of one thread, which writes one element of a copy.
// op=launch queues the launches back to back, and op=roundtrip waits for each.
func (s spec) latency(d cuda.Device) (k perf.Kernel, err error) {
	z, err := device.Random(d, device.Float64, 1, seedZ)
	if err != nil {
		return k, err
	}
	launch, err := d.Prepare(cuda.Call{
		PTX:    ptx,
		Name:   "bandwidth_mark",
		Blocks: 1,
		Args:   []any{z, device.Value(device.Float64, seedX, 0)},
	})
	k.Launch = launch
	if s.op == "roundtrip" {
		k.Launch = func() error {
			launchErr := launch()
			return errors.Join(launchErr, d.Wait())
		}
	}
	k.Verify = func() error { return streams["copy"].verifyEach(d, z) }
	return k, err
}
