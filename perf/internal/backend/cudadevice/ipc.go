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
	// A handle stands for an allocation, so the import of a slice would start at the wrong byte.
	if !d.allocations[b] {
		return handle, errors.New("export memory: the buffer is not a whole one from Alloc; share that, and slice the result")
	}
	status := C.kg_cuIpcGetMemHandle(&d.link, (*C.kg_exported)(unsafe.Pointer(&handle)), C.kg_address(b.Addr))
	return handle, d.checkPeerAccess("export memory", status)
}

// Import maps size bytes of another process's memory, until unmap is called. If
// this GPU cannot reach them, the error wraps device.ErrUnsupported.
func (d *Device) Import(handle [64]byte, size int64) (b device.Buffer, unmap func() error, err error) {
	var address C.kg_address
	exported := *(*C.kg_exported)(unsafe.Pointer(&handle))
	status := C.kg_cuIpcOpenMemHandle_v2(&d.link, &address, exported, C.KG_CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)
	b = device.Buffer{Addr: uintptr(address), Size: size}
	unmap = func() error {
		return d.check("unmap a peer's memory", C.kg_cuIpcCloseMemHandle(&d.link, address))
	}
	return b, unmap, d.checkPeerAccess("map a peer's memory", status)
}
