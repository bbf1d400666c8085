//go:build linux && cgo

package cuda

// #include "calls.h"
import "C"

import (
	"fmt"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/device"
)

// Export returns the handle by which another process on this node can Import a
// whole buffer from Alloc. The buffer must outlive those imports.
func (d *Device) Export(b device.Buffer) (handle [64]byte, err error) {
	return handle, d.checkReach("export memory", C.kg_cuIpcGetMemHandle(&d.link, (*C.kg_exported)(unsafe.Pointer(&handle)), C.kg_address(b.Addr)))
}

// Import maps size bytes of another process's memory, until unmap is called. If
// this GPU cannot reach them, the error wraps device.ErrUnsupported.
func (d *Device) Import(handle [64]byte, size int64) (b device.Buffer, unmap func() error, err error) {
	var address C.kg_address
	status := C.kg_cuIpcOpenMemHandle_v2(&d.link, &address, *(*C.kg_exported)(unsafe.Pointer(&handle)), C.KG_CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)
	unmap = func() error { return d.check("unmap a peer's memory", C.kg_cuIpcCloseMemHandle(&d.link, address)) }
	return device.Buffer{Addr: uintptr(address), Size: size}, unmap, d.checkReach("map a peer's memory", status)
}

func (d *Device) checkReach(operation string, status C.kg_enum) error {
	err := d.check(operation, status)
	switch status {
	case C.KG_CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, C.KG_CUDA_ERROR_TOO_MANY_PEERS, C.KG_CUDA_ERROR_NOT_SUPPORTED, C.KG_CUDA_ERROR_INVALID_DEVICE,
		C.KG_CUDA_ERROR_INVALID_VALUE, C.KG_CUDA_ERROR_INVALID_CONTEXT: // these last for a peer that is hidden from this process
		return fmt.Errorf("%w: %w", device.ErrUnsupported, err)
	}
	return err
}
