//go:build linux && cgo

package cudadevice

// #include "calls.h"
import "C"

import (
	"runtime"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
)

// Upload implements cuda.Device.
func (d *Device) Upload(dst device.Buffer, src cuda.Host) error {
	dst = dst.Slice(0, int64(len(src.Bytes))) // panics if dst is too small
	status := C.kg_cuMemcpyHtoDAsync_v2(&d.link,
		C.kg_address(dst.Addr), unsafe.Pointer(unsafe.SliceData(src.Bytes)), C.size_t(dst.Size), d.stream)
	return d.check("copy to the GPU", status)
}

// Download implements cuda.Device.
func (d *Device) Download(dst cuda.Host, src device.Buffer) error {
	src = src.Slice(0, int64(len(dst.Bytes))) // panics if src is too small
	status := C.kg_cuMemcpyDtoHAsync_v2(&d.link,
		unsafe.Pointer(unsafe.SliceData(dst.Bytes)), C.kg_address(src.Addr), C.size_t(src.Size), d.stream)
	return d.check("copy from the GPU", status)
}

// Copy implements cuda.Device.
func (d *Device) Copy(dst, src device.Buffer) error {
	dst = dst.Slice(0, src.Size) // panics if dst is too small
	status := C.kg_cuMemcpyDtoDAsync_v2(&d.link,
		C.kg_address(dst.Addr), C.kg_address(src.Addr), C.size_t(src.Size), d.stream)
	return d.check("copy on the GPU", status)
}

// Read implements device.Device.
func (d *Device) Read(dst []byte, src device.Buffer) error {
	return d.copyAndWait(dst, func(h cuda.Host) error { return d.Download(h, src) })
}

// Write implements device.Device.
func (d *Device) Write(dst device.Buffer, src []byte) error {
	return d.copyAndWait(src, func(h cuda.Host) error { return d.Upload(dst, h) })
}

// copyAndWait queues a copy to or from Go's memory, and waits for it. The driver may use even
// pageable memory after its call has returned, so the garbage collector must leave the bytes alone.
func (d *Device) copyAndWait(bytes []byte, queue func(cuda.Host) error) error {
	var pinner runtime.Pinner
	pinner.Pin(unsafe.SliceData(bytes))
	defer pinner.Unpin()
	if err := queue(cuda.Host{Bytes: bytes}); err != nil {
		return err
	}
	return d.Wait()
}
