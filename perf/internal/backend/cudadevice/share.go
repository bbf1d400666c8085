//go:build linux && cgo

package cudadevice

// #include "calls.h"
import "C"

import (
	"errors"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/device"
)

// Export returns the handle by which another process on this node can Import a
// whole buffer from Alloc. The buffer must outlive those imports.
func (d *Device) Export(b device.Buffer) (handle [64]byte, err error) {
	if !d.allocations[b] { // a handle stands for an allocation, so an import would start at its first byte
		return handle, errors.New("export memory: the buffer is not a whole one from Alloc; share that, and slice the result")
	}
	status := C.kg_cuIpcGetMemHandle(&d.link, (*C.kg_exported)(unsafe.Pointer(&handle)), C.kg_address(b.Addr))
	return handle, d.checkReach("export memory", status)
}

// Import maps size bytes of another process's memory, until unmap is called. If
// this GPU cannot reach them, the error wraps device.ErrUnsupported.
func (d *Device) Import(handle [64]byte, size int64) (b device.Buffer, unmap func() error, err error) {
	var address C.kg_address
	status := C.kg_cuIpcOpenMemHandle_v2(&d.link, &address, *(*C.kg_exported)(unsafe.Pointer(&handle)), C.KG_CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)
	unmap = func() error { return d.check("unmap a peer's memory", C.kg_cuIpcCloseMemHandle(&d.link, address)) }
	return device.Buffer{Addr: uintptr(address), Size: size}, unmap, d.checkReach("map a peer's memory", status)
}
