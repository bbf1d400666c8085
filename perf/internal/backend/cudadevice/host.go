//go:build linux && cgo

package cudadevice

// #cgo LDFLAGS: -ldl
// #include "calls.h"
// #include "runtime.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/cuda"
)

var (
	errNoHostFunc    = errors.New("the host function is nil")
	errDefaultStream = errors.New("the host function used the default stream or synchronised the device; " +
		"queue all work on the stream that it is given and wait only for that one, or call it with RunHost")
	errOtherContext = errors.New("the host function left another context current; it must not call cudaSetDevice, or must undo that")
)

// PrepareHost implements cuda.Device.
func (d *Device) PrepareHost(f cuda.HostFunc) (launch func() error, err error) {
	if f == nil {
		return nil, errNoHostFunc
	}
	d.findRuntime()
	call := func() error { return d.callHost(f) }
	checked := false
	launch = func() error {
		if checked {
			return call()
		}
		// The harness does not time a first launch, so the check costs the case nothing.
		err := d.withoutDefaultStream(call)
		checked = err == nil
		return err
	}
	return launch, nil
}

// RunHost implements cuda.Device.
func (d *Device) RunHost(f cuda.HostFunc) error {
	if f == nil {
		return errNoHostFunc
	}
	if err := d.waitForAllStreams(); err != nil {
		return err
	}
	d.findRuntime()
	err := d.callHost(f)
	waitErr := d.waitForAllStreams()
	return cmp.Or(err, waitErr)
}

// HasCalledHost reports whether a host function has been called since the last Release.
func (d *Device) HasCalledHost() bool { return d.hostCalls > 0 }

// findRuntime looks for the CUDA runtime, which the case may just have loaded with its library.
func (d *Device) findRuntime() {
	if d.runtime.cudaGetLastError == nil {
		d.runtime = C.kg_find_runtime()
	}
}

// callHost calls f, and returns its error or any that it has left behind.
func (d *Device) callHost(f cuda.HostFunc) error {
	d.hostCalls++
	return d.OnStream(func(stream unsafe.Pointer) error {
		C.kg_take_error(d.runtime) // an earlier one is not f's
		err := f(stream)
		left := C.kg_take_error(d.runtime)
		switch {
		case err != nil:
			return fmt.Errorf("call the host function: %w", err)
		case left != nil:
			return fmt.Errorf("the host function left the error %s in the CUDA runtime", C.GoString(left))
		case C.kg_is_current(&d.link) == 0:
			return errOtherContext
		}
		return nil
	})
}

// withoutDefaultStream runs call, and fails if that uses the legacy default stream. Work there
// is not ordered with d's stream, which is non-blocking, so it would race with the case's other work.
//
// While a blocking stream is being captured into a graph, the driver refuses any use of the
// default stream and any wait for the whole device, and marks the capture as invalid. So an
// idle stream is captured, only to see whether the capture survives. The relaxed mode lets
// call allocate memory, and wait for d's stream.
func (d *Device) withoutDefaultStream(call func() error) error {
	const operation = "watch the default stream"
	var idle C.kg_stream
	if err := d.check(operation, C.kg_cuStreamCreate(&d.link, &idle, C.KG_CU_STREAM_DEFAULT)); err != nil {
		return err
	}
	defer C.kg_cuStreamDestroy_v2(&d.link, idle)
	if err := d.check(operation, C.kg_cuStreamBeginCapture_v2(&d.link, idle, C.KG_CU_STREAM_CAPTURE_MODE_RELAXED)); err != nil {
		return err
	}
	callErr := call()
	var graph C.kg_graph
	status := C.kg_cuStreamEndCapture(&d.link, idle, &graph)
	if status == C.KG_CUDA_ERROR_STREAM_CAPTURE_INVALIDATED {
		return errDefaultStream // callErr is only the refusal, and speaks of a capture that the user did not begin
	}
	if status == 0 {
		status = C.kg_cuGraphDestroy(&d.link, graph)
	}
	return cmp.Or(callErr, d.check(operation, status))
}
