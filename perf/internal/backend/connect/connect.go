//go:build linux && cgo

package connect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cpudevice"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cudadevice"
	"github.com/kernelgate/kernelgate/perf/internal/backend/sensors"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
	"github.com/kernelgate/kernelgate/perf/internal/sys/builds"
	"github.com/kernelgate/kernelgate/perf/internal/sys/machine"
)

// CanMeasure reports whether this build has the backends.
const CanMeasure = true

// Identify describes the device that t chooses, then the other GPUs.
func Identify(t protocol.Target) ([]device.Info, error) {
	infos, err := identify(t)
	if err != nil {
		return nil, err
	}
	config := infos[0].Config
	config[result.Kernel] = cmp.Or(machine.Kernel(), result.Unknown)
	maps.Copy(config, Build())
	if infos[0].Backend == device.CPU {
		config[result.Driver], config[result.PowerLimit] = "none", result.Unknown
		return infos, nil
	}
	if maps.Copy(config, sensors.Settings(infos[0].ID)); t.NoTelemetry {
		config[result.Telemetry] = result.NoTelemetry + ", as asked"
	}
	return infos, nil
}

// Build returns the configuration lines that describe the running program.
func Build() map[string]string {
	digest, _ := builds.Digest(builds.Running) // empty if it cannot be read
	return map[string]string{
		result.Binary:     cmp.Or(digest, result.Unknown),
		result.Toolchain:  runtime.Version() + " cc " + cpudevice.Compiler(),
		result.BuildFlags: builds.Flags(),
	}
}

func identify(t protocol.Target) ([]device.Info, error) {
	if t.Backend != device.CPU {
		infos, err := cudadevice.Identify(t.Device)
		if t.Backend == device.CUDA || !errors.Is(err, cudadevice.ErrNoGPU) {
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
	return []device.Info{d.Info()}, d.Close()
}

// Open opens a device that has been identified.
func Open(t protocol.Target) (sample.Device, error) {
	if t.Backend == device.CUDA {
		return opened(cudadevice.Open(t.Device))
	}
	return opened(cpudevice.Open(cpudevice.Options{Threads: cmp.Or(t.Threads, machine.Cores()), ISA: t.ISA}))
}

// opened keeps a nil pointer out of the interface.
func opened[D sample.Device](d D, err error) (sample.Device, error) {
	if err != nil {
		return nil, err
	}
	return d, nil
}
