//go:build linux && cgo

package bandwidth

import (
	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

func (s spec) setup(d device.Device) (perf.Kernel, error) {
	return kit.On(d, s.onCPU, s.onGPU)
}

// arrays are a stream's operands. copy has no y, and dot's z holds partial sums.
type arrays struct {
	x, y, z device.Buffer
	verify  func() error
}

// allocate fills a stream's arrays. A dot writes so many partial sums.
func (s spec) allocate(d device.Device, partials int64) (a arrays, err error) {
	stream := streams[s.op]
	n := s.elements()
	a.x, err = device.Random(d, device.Float64, n, seedX)
	if err != nil {
		return a, err
	}
	if s.op != "copy" {
		a.y, err = device.Random(d, device.Float64, n, seedY)
		if err != nil {
			return a, err
		}
	}
	if s.op == "dot" {
		a.z, err = device.Random(d, device.Float64, partials, seedZ)
		a.verify = func() error { return stream.verifySum(d, a.z, n) }
	} else {
		a.z, err = device.Random(d, device.Float64, n, seedZ)
		a.verify = func() error { return stream.verifyEach(d, a.z) }
	}
	return a, err
}
