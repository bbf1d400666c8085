//go:build linux && cgo

package optimizer

import (
	"fmt"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/cpu"
	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
)

func (s spec) setup(d device.Device, c comm.Comm) (perf.Kernel, error) {
	switch d := d.(type) {
	case *cpu.Device:
		return s.build(d, c, onCPU{d})
	case *cuda.Device:
		return s.build(d, c, onGPU{d})
	}
	return perf.Kernel{}, fmt.Errorf("backend %s: %w", d.Info().Backend, device.ErrUnsupported)
}
