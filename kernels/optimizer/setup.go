//go:build linux && cgo

package optimizer

import (
	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/cpu"
	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
)

func (s spec) setup(d device.Device, c comm.Comm) (perf.Kernel, error) {
	return kit.On(d,
		func(d cpu.Device) (perf.Kernel, error) { return s.newKernel(d, c, cpuEngine{d}) },
		func(d cuda.Device) (perf.Kernel, error) { return s.newKernel(d, c, gpuEngine{d}) })
}
