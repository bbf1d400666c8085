//go:build linux && cgo

package backend

import (
	"errors"
	"fmt"

	"github.com/kernelgate/kernelgate/perf/cpu"
	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/protocol"
)

// CanMeasure reports whether this build has the backends.
const CanMeasure = true

// Identify describes the device that t chooses, then the other GPUs.
func Identify(t protocol.Target) ([]device.Info, error) {
	if t.Backend != device.CPU {
		infos, err := cuda.Identify(t.Device)
		if t.Backend == device.CUDA || !errors.Is(err, cuda.ErrNoGPU) {
			return infos, err
		}
		if t.Device != "" {
			return nil, fmt.Errorf("choose device %q: %w", t.Device, err)
		}
		t.Backend = device.CPU
	}
	d, err := Open(t)
	if err != nil {
		return nil, err
	}
	info := d.Info()
	info.Config["driver"], info.Config["power-limit-w"] = "none", "unknown"
	return []device.Info{info}, d.Close()
}

// Open opens a device that has been identified.
func Open(t protocol.Target) (device.Device, error) {
	if t.Backend == device.CUDA {
		return opened(cuda.Open(t.Device))
	}
	return opened(cpu.Open(cpu.Options{Threads: t.Threads, ISA: t.ISA}))
}

// opened keeps a nil pointer out of the interface.
func opened[D device.Device](d D, err error) (device.Device, error) {
	if err != nil {
		return nil, err
	}
	return d, nil
}
