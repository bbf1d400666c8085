//go:build linux && cgo

package cpudevice

// #include "kernels.h"
import "C"

import (
	"errors"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

// Ceilings implements sample.Device. The bandwidth is the best of four mixes
// of reads and writes, over eight times the cache where memory allows.
func (d *Device) Ceilings() (c sample.Ceilings, err error) {
	defer func() { err = errors.Join(err, d.Release()) }()
	free, err := d.Available()
	if err != nil {
		return c, err
	}
	array := min(max(8*d.info.Cache, 256<<20), 1<<30, free/2) / 3 &^ 255
	b, err := device.Random(d, device.Float32, 3*array/4, 1)
	if err != nil {
		return c, err
	}
	streams := C.kg_stream_args{data: C.uintptr_t(b.Addr), n: C.int64_t(array)}
	const steps = 1 << 19
	peak := C.kg_peak_args{steps: steps}
	vector := 16 << d.isa
	flops := float64(2 * C.KG_CHAINS * steps * d.threads * vector)

	launch := func(task C.kg_task, args unsafe.Pointer) func() error {
		return d.Prepare(unsafe.Pointer(task), args)
	}
	err = sample.Peaks(d, backend.CPU.Plan,
		sample.Peak{Rate: &c.Bandwidth, Work: float64(3 * array), Launch: launch(C.kg_read[d.isa], unsafe.Pointer(&streams))},
		sample.Peak{Rate: &c.Bandwidth, Work: float64(3 * array), Launch: launch(C.kg_add[d.isa], unsafe.Pointer(&streams))},
		sample.Peak{Rate: &c.Bandwidth, Work: float64(4 * array), Launch: launch(C.kg_update[d.isa], unsafe.Pointer(&streams))},
		sample.Peak{Rate: &c.Bandwidth, Work: float64(6 * array), Launch: launch(C.kg_update_all[d.isa], unsafe.Pointer(&streams))},
		sample.Peak{Rate: &c.Float32, Work: flops / 4, Launch: launch(C.kg_peak32[d.isa], unsafe.Pointer(&peak))},
		sample.Peak{Rate: &c.Float64, Work: flops / 8, Launch: launch(C.kg_peak64[d.isa], unsafe.Pointer(&peak))},
	)
	return c, err
}
