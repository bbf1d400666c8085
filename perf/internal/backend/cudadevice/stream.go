//go:build linux && cgo

package cudadevice

// #include "calls.h"
import "C"

import (
	"runtime"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/cuda"
)

// createMainStream makes a stream of the greatest priority. NCCL's blocks each need a whole SM, so
// at an equal priority they would wait for a kernel on the side stream to end, and not overlap
// it. The side stream cannot be given less, because the default priority is the least.
func (d *Device) createMainStream(stream *C.kg_stream) C.kg_enum {
	var least, greatest C.int
	if status := C.kg_cuCtxGetStreamPriorityRange(&d.link, &least, &greatest); status != 0 {
		return status
	}
	return C.kg_cuStreamCreateWithPriority(&d.link, stream, C.KG_CU_STREAM_NON_BLOCKING, greatest)
}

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

// A sideStream is a second stream, for kernels that overlap the work of the main one.
type sideStream struct {
	stream C.kg_stream
	event  C.kg_event // orders the two streams
}

// PrepareBeside implements cuda.Device.
func (d *Device) PrepareBeside(c cuda.Call) (fork, join func() error, err error) {
	if d.side == nil {
		var side sideStream
		status := firstFailure(
			C.kg_cuStreamCreate(&d.link, &side.stream, C.KG_CU_STREAM_NON_BLOCKING),
			C.kg_cuEventCreate(&d.link, &side.event, C.KG_CU_EVENT_DISABLE_TIMING),
		)
		if err := d.check("make a second stream", status); err != nil {
			return nil, nil, err
		}
		d.side = &side
	}
	launch, err := d.prepareCall(c, d.side.stream)
	if err != nil {
		return nil, nil, err
	}
	fork = func() error {
		if err := d.order(d.stream, d.side.stream); err != nil {
			return err
		}
		return launch()
	}
	join = func() error { return d.order(d.side.stream, d.stream) }
	return fork, join, nil
}

// order makes the stream second wait for the work that has been queued on first so far. A wait
// refers to its event as it was recorded at the time of the call, so one event serves every wait.
func (d *Device) order(first, second C.kg_stream) error {
	status := firstFailure(
		C.kg_cuEventRecord(&d.link, d.side.event, first),
		C.kg_cuStreamWaitEvent(&d.link, second, d.side.event, 0),
	)
	return d.check("order two streams", status)
}
