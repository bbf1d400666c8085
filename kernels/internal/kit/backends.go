package kit

import (
	"fmt"

	"github.com/kernelgate/kernelgate/perf/cpu"
	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
)

// On calls onCPU or onGPU, whichever is for d's backend.
func On[T any](d device.Device, onCPU func(cpu.Device) (T, error), onGPU func(cuda.Device) (T, error)) (T, error) {
	switch d := d.(type) {
	case cpu.Device:
		return onCPU(d)
	case cuda.Device:
		return onGPU(d)
	}
	var none T
	return none, fmt.Errorf("backend %s: %w", d.Info().Backend, device.ErrUnsupported)
}

// BypassFrom is the traffic, in bytes, above which a CPU kernel uses streaming
// stores, which bypass the cache. It is a variable so that tests can lower it.
var BypassFrom = func(d cpu.Device) int64 {
	// A virtual machine reports the whole of a cache, even if it has only a share.
	const mostPerThread = 16 << 20
	return min(d.Info().Cache, int64(d.Threads())*mostPerThread)
}

// ByPrecision returns double for Float64, and single for any other type.
func ByPrecision[T any](t device.Type, single, double T) T {
	if t == device.Float64 {
		return double
	}
	return single
}
