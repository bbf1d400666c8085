//go:build linux && cgo

package cudadevice

// #include "calls.h"
import "C"

import (
	"cmp"
	"runtime"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/cuda"
)

// OnStream calls queue with d's CUstream, on a thread where d's context is
// current. That is what a library needs to queue work of its own.
func (d *Device) OnStream(queue func(stream unsafe.Pointer) error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := d.check("choose the GPU", C.kg_cuCtxSetCurrent(&d.link, d.link.context)); err != nil {
		return err
	}
	return queue(unsafe.Pointer(d.stream))
}

// A side is a second stream, and the event that orders it with the first.
type side struct {
	stream C.kg_stream
	mark   C.kg_event
}

// PrepareBeside implements cuda.Device.
func (d *Device) PrepareBeside(c cuda.Call) (fork, join func() error, err error) {
	if d.side == nil {
		var s side
		if err := d.check("make a second stream", cmp.Or(
			C.kg_cuStreamCreate(&d.link, &s.stream, C.KG_CU_STREAM_NON_BLOCKING),
			C.kg_cuEventCreate(&d.link, &s.mark, C.KG_CU_EVENT_DISABLE_TIMING),
		)); err != nil {
			return nil, nil, err
		}
		d.side = &s
	}
	launch, err := d.prepare(c, d.side.stream)
	fork = func() error {
		if err := d.order(d.stream, d.side.stream); err != nil {
			return err
		}
		return launch()
	}
	return fork, func() error { return d.order(d.side.stream, d.stream) }, err
}

// order has one stream wait for what another holds now. A wait keeps the state
// that its event had at the call, so one event serves them all.
func (d *Device) order(first, then C.kg_stream) error {
	return d.check("order two streams", cmp.Or(
		C.kg_cuEventRecord(&d.link, d.side.mark, first),
		C.kg_cuStreamWaitEvent(&d.link, then, d.side.mark, 0),
	))
}
