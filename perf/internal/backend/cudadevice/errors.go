//go:build linux && cgo

package cudadevice

// #include "calls.h"
import "C"

import (
	"cmp"
	"fmt"

	"github.com/kernelgate/kernelgate/perf/device"
)

var (
	errGPUFull  = fmt.Errorf("the GPU is %w; end the other processes that nvidia-smi lists, or choose a smaller case", device.ErrOutOfMemory)
	errHostFull = fmt.Errorf("the host is %w; free some, or choose a smaller case", device.ErrOutOfMemory)
)

// A GPU that falls off the bus has no status of its own. It gives CUDA_ERROR_UNKNOWN or
// CUDA_ERROR_LAUNCH_FAILED, and only Linux's log tells the cause.
const ifLost = "the GPU may be lost: if nvidia-smi cannot reach it or dmesg shows an Xid, reset it or reboot"

const strayAccess = "a kernel is at fault, or the GPU if nothing has changed: run the case under compute-sanitizer, and look for an Xid in dmesg"

// remedies says what a user can do about a status.
var remedies = map[C.kg_enum]string{
	C.KG_CUDA_ERROR_UNKNOWN:                        ifLost,
	C.KG_CUDA_ERROR_LAUNCH_FAILED:                  "a kernel crashed, or " + ifLost,
	C.KG_CUDA_ERROR_ILLEGAL_ADDRESS:                strayAccess,
	C.KG_CUDA_ERROR_MISALIGNED_ADDRESS:             strayAccess,
	C.KG_CUDA_ERROR_ECC_UNCORRECTABLE:              "the GPU's memory is failing: reset the GPU, and replace it if this recurs",
	C.KG_CUDA_ERROR_NVLINK_UNCORRECTABLE:           "a link or a peer has failed: see nvidia-smi nvlink --status, and reset the GPUs",
	C.KG_CUDA_ERROR_CONTAINED:                      "the GPU or a peer has failed: look for an Xid in dmesg, and reset the GPUs",
	C.KG_CUDA_ERROR_LAUNCH_TIMEOUT:                 "a GPU that drives a display ends long kernels: choose another with --device, or a smaller case",
	C.KG_CUDA_ERROR_DEVICE_UNAVAILABLE:             "the GPU has failed, or its compute mode admits no further process: see nvidia-smi",
	C.KG_CUDA_ERROR_JIT_COMPILER_NOT_FOUND:         "install the driver's libnvidia-ptxjitcompiler, or mount it in the container",
	C.KG_CUDA_ERROR_JIT_COMPILATION_DISABLED:       "the kernels are PTX: unset CUDA_DISABLE_PTX_JIT and CUDA_DISABLE_JIT",
	C.KG_CUDA_ERROR_NO_BINARY_FOR_GPU:              "it was compiled for other GPUs: add this one's architecture to nvcc's -arch or -gencode",
	C.KG_CUDA_ERROR_INVALID_IMAGE:                  "it is damaged, or from a toolkit that is newer than the driver",
	C.KG_CUDA_ERROR_SYSTEM_NOT_READY:               "with NVSwitch, start the nvidia-fabricmanager of the driver's version",
	C.KG_CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:         "libcuda and the kernel's module differ in version: reboot after an upgrade",
	C.KG_CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE: "reboot after an upgrade, or take cuda-compat out of the loader's path",
}

// firstFailure returns the first status that is not success. Where its arguments are calls,
// Go makes them all, in order, whichever of them fail.
func firstFailure(statuses ...C.kg_enum) C.kg_enum { return cmp.Or(statuses...) }

// check turns a status into an error that names the operation, the cause and any remedy.
func (d *driver) check(operation string, status C.kg_enum) error {
	if status == 0 {
		return nil
	}
	if status == C.KG_CUDA_ERROR_OUT_OF_MEMORY {
		return fmt.Errorf("%s: %w", operation, errGPUFull)
	}
	cause := d.describe(status)
	if remedy, ok := remedies[status]; ok {
		cause += "; " + remedy
	}
	return fmt.Errorf("%s: %s", operation, cause)
}

// describe returns the driver's own words for a status.
func (d *driver) describe(status C.kg_enum) string {
	link := d.link
	link.context = nil // a context that has failed cannot be made current
	var name, text *C.char
	failure := firstFailure(
		C.kg_cuGetErrorName(&link, status, &name),
		C.kg_cuGetErrorString(&link, status, &text),
	)
	if failure != 0 {
		return fmt.Sprintf("CUDA error %d", status)
	}
	return fmt.Sprintf("%s (%s)", C.GoString(text), C.GoString(name))
}

// checkPeerAccess is check for a call that reaches another GPU or another process. A refusal
// wraps device.ErrUnsupported, so that the case is skipped.
func (d *Device) checkPeerAccess(operation string, status C.kg_enum) error {
	err := d.check(operation, status)
	switch status {
	case C.KG_CUDA_ERROR_PEER_ACCESS_UNSUPPORTED,
		C.KG_CUDA_ERROR_TOO_MANY_PEERS,
		C.KG_CUDA_ERROR_NOT_SUPPORTED,
		C.KG_CUDA_ERROR_MAP_FAILED,
		// These four are for a peer that is hidden from this process.
		C.KG_CUDA_ERROR_INVALID_DEVICE,
		C.KG_CUDA_ERROR_INVALID_VALUE,
		C.KG_CUDA_ERROR_INVALID_CONTEXT,
		C.KG_CUDA_ERROR_INVALID_HANDLE:
		return fmt.Errorf("%w: %w", device.ErrUnsupported, err)
	}
	return err
}

// blasRoom is more than cuBLAS needs for its workspace and the kernels that it loads.
const blasRoom = 256 << 20

// checkBLAS is check for cuBLAS. Its statuses hide a GPU that has failed or is
// full, so the driver is asked too.
func (d *Device) checkBLAS(operation string, status C.kg_enum) error {
	if status == 0 {
		return nil
	}
	var free, total C.size_t
	if err := d.check(operation, C.kg_cuMemGetInfo_v2(&d.link, &free, &total)); err != nil {
		return err
	}
	switch status {
	case C.KG_CUBLAS_STATUS_ALLOC_FAILED:
		return fmt.Errorf("%s: %w", operation, errGPUFull)
	case C.KG_CUBLAS_STATUS_NOT_INITIALIZED:
		if free < blasRoom {
			return fmt.Errorf("%s: %w", operation, errGPUFull)
		}
		return fmt.Errorf("%s: it could not start; it may be newer than the driver", operation)
	case C.KG_CUBLAS_STATUS_ARCH_MISMATCH, C.KG_CUBLAS_STATUS_NOT_SUPPORTED:
		return fmt.Errorf("%s: this GPU or this version cannot do it (status %d)", operation, status)
	case C.KG_CUBLAS_STATUS_INVALID_VALUE:
		return fmt.Errorf("%s: an argument is invalid", operation)
	case C.KG_CUBLAS_STATUS_EXECUTION_FAILED:
		return fmt.Errorf("%s: its kernel failed to run", operation)
	}
	return fmt.Errorf("%s: status %d", operation, status)
}
