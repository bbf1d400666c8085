//go:build linux && cgo

package cpu

// #include "kernels.h"
import "C"

import (
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/device"
)

// Probes returns the launches of two fixed loops, one bound by the cores and one
// by memory. Timed beside a case, they show what other tenants of the machine
// are doing to it. The second keeps 192 MiB until Close; where memory is short
// it is nil.
func (d *Device) Probes() (core, memory func() error) {
	core = func() error { d.Run(C.kg_probe_core, nil); return nil }
	const size = 192 << 20
	if d.probed.Size == 0 {
		if free, err := d.Available(); err != nil || free < 4*size {
			return core, nil
		}
		b, err := device.Random(d, device.Float32, size/4, 1)
		if err != nil {
			return core, nil
		}
		last := len(d.mappings) - 1
		d.probed, d.kept, d.mappings = b, d.mappings[last], d.mappings[:last]
	}
	args := &C.kg_stream_args{data: C.uintptr_t(d.probed.Addr), n: size / 3}
	return core, func() error { d.Run(C.kg_probe_memory, unsafe.Pointer(args)); return nil }
}
