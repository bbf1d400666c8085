//go:build linux && cgo

package connect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cpudevice"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cudadevice"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/measure/rank"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
	"github.com/kernelgate/kernelgate/perf/internal/sys/builds"
	"github.com/kernelgate/kernelgate/perf/internal/sys/machine"
)

// CanMeasure reports whether this build has the backends.
const CanMeasure = true

// An implementation is one backend's part of Identify, Open, Carrier and Examine.
type implementation struct {
	identify func(protocol.Target) ([]device.Info, error)
	open     func(protocol.Target) (sample.Device, error)
	carrier  func(r protocol.Request, relay func([]int64) error) (rank.Carrier, error)
	examine  func(protocol.Target, *findings)
	// errAbsent is what identify wraps on a machine that has no such device. It is nil for
	// a device that every machine has.
	errAbsent error
}

// implementations has a row for each of backend.Names.
var implementations = map[string]implementation{
	backend.CUDA.Name: {
		identify:  identifyCUDA,
		open:      openCUDA,
		carrier:   ncclCarrier,
		examine:   examineCUDA,
		errAbsent: cudadevice.ErrNoGPU,
	},
	backend.CPU.Name: {
		identify: identifyCPU,
		open:     openCPU,
		carrier:  cpuCarrier,
		examine:  examineCPU,
	},
}

// implementationOf returns a backend's row. A target that names no backend gets the CPU's.
func implementationOf(t protocol.Target) implementation {
	if found, ok := implementations[t.Backend]; ok {
		return found
	}
	return implementations[backend.CPU.Name]
}

// Identify describes the device that t chooses, and after it the backend's other devices.
func Identify(t protocol.Target) ([]device.Info, error) {
	infos, err := identify(t)
	if err != nil {
		return nil, err
	}
	config := infos[0].Config
	config[result.Kernel] = cmp.Or(machine.Kernel(), result.Unknown)
	maps.Copy(config, Build())
	return infos, nil
}

// identify asks the backend that t names. If t names none, it asks the first that has a device
// on this machine. A device that is present and fails is an error, not a reason to try the next.
func identify(t protocol.Target) ([]device.Info, error) {
	if named, ok := implementations[t.Backend]; ok {
		return named.identify(t)
	}
	for _, name := range backend.Names() {
		candidate := implementations[name]
		infos, err := candidate.identify(t)
		if err == nil || !errors.Is(err, candidate.errAbsent) {
			return infos, err
		}
		if t.Device != "" {
			return nil, fmt.Errorf("choose device %q: %w", t.Device, err)
		}
	}
	return nil, errors.New("no backend has a device on this machine")
}

// Open opens a device that has been identified.
func Open(t protocol.Target) (sample.Device, error) { return implementationOf(t).open(t) }

// Carrier chooses the transport that connects the ranks of a Join request.
//
// relay does what rank.Transport's Max does, through the process that started the workers. It
// lets ranks in different processes agree before they have a transport of their own.
func Carrier(r protocol.Request, relay func([]int64) error) (rank.Carrier, error) {
	return implementationOf(r.Target).carrier(r, relay)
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

// asDevice converts what a backend's Open returns. After an error the interface is nil, and
// does not hold a nil pointer.
func asDevice[D sample.Device](d D, err error) (sample.Device, error) {
	if err != nil {
		return nil, err
	}
	return d, nil
}
