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
func (d *Device) Ceilings() (sample.Ceilings, error) {
	c, err := d.measureCeilings()
	releaseErr := d.Release()
	return c, errors.Join(err, releaseErr)
}

func (d *Device) measureCeilings() (sample.Ceilings, error) {
	var c sample.Ceilings
	free, err := d.Available()
	if err != nil {
		return c, err
	}
	totalBytes := max(8*d.info.Cache, 256<<20)
	totalBytes = min(totalBytes, 1<<30, free/2)
	arrayBytes := (totalBytes / 3) &^ 255 // the kernels take three arrays, of whole 256-byte blocks
	b, err := device.Random(d, device.Float32, 3*arrayBytes/4, 1)
	if err != nil {
		return c, err
	}
	streamArgs := C.kg_stream_args{data: C.uintptr_t(b.Addr), n: C.int64_t(arrayBytes)}
	bandwidth := func(task C.kg_task, readsAndWrites int64) sample.Peak {
		return sample.Peak{
			Rate:   &c.Bandwidth,
			Work:   float64(readsAndWrites * arrayBytes),
			Launch: d.Prepare(unsafe.Pointer(task), unsafe.Pointer(&streamArgs)),
		}
	}

	const steps = 1 << 19
	peakArgs := C.kg_peak_args{steps: steps}
	vectorBytes := 16 << d.isa
	arithmetic := func(task C.kg_task, t device.Type, rate *float64) sample.Peak {
		lanes := vectorBytes / int(t.Size())
		multiplyAdds := C.KG_CHAINS * steps * d.threads * lanes
		return sample.Peak{
			Rate:   rate,
			Work:   float64(2 * multiplyAdds),
			Launch: d.Prepare(unsafe.Pointer(task), unsafe.Pointer(&peakArgs)),
		}
	}

	err = sample.Peaks(d, backend.CPU.Plan,
		bandwidth(C.kg_read[d.isa], 3),
		bandwidth(C.kg_add[d.isa], 3),
		bandwidth(C.kg_update[d.isa], 4),
		bandwidth(C.kg_update_all[d.isa], 6),
		arithmetic(C.kg_peak32[d.isa], device.Float32, &c.Float32),
		arithmetic(C.kg_peak64[d.isa], device.Float64, &c.Float64),
	)
	return c, err
}
