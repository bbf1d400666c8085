//go:build linux && cgo

package cudadevice

// #include "calls.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
)

// Available implements sample.Device. It leaves room for modules and for
// cuBLAS's workspace.
func (d *Device) Available() (int64, error) {
	var free, total C.size_t
	err := d.check("read free memory", C.kg_cuMemGetInfo_v2(&d.link, &free, &total))
	return int64(free - min(free/8, 512<<20)), err
}

// Alloc implements device.Device.
func (d *Device) Alloc(bytes int64) (device.Buffer, error) {
	if bytes <= 0 {
		return device.Buffer{}, fmt.Errorf("allocate %d bytes: the size is out of range", bytes)
	}
	var address C.kg_address
	if err := d.check(fmt.Sprintf("allocate %d bytes", bytes), C.kg_cuMemAlloc_v2(&d.link, &address, C.size_t(bytes))); err != nil {
		return device.Buffer{}, err
	}
	d.frees = append(d.frees, func() error { return d.check("free memory", C.kg_cuMemFree_v2(&d.link, address)) })
	b := device.Buffer{Addr: uintptr(address), Size: bytes}
	d.allocations[b] = true
	return b, nil
}

// Buffers implements sample.Device.
func (d *Device) Buffers() []device.Buffer { return slices.Collect(maps.Keys(d.allocations)) }

// AllocHost implements cuda.Device.
func (d *Device) AllocHost(bytes int64, pinned bool) (cuda.Host, error) {
	operation := fmt.Sprintf("allocate %d bytes on the host", bytes)
	full := fmt.Errorf("%s: the host is %w; free some, or choose a smaller case", operation, device.ErrOutOfMemory)
	if !pinned {
		memory, err := unix.Mmap(-1, 0, int(bytes), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
		if errors.Is(err, unix.ENOMEM) {
			return cuda.Host{}, full
		}
		if err != nil {
			return cuda.Host{}, fmt.Errorf("%s: %w", operation, err)
		}
		d.frees = append(d.frees, func() error { return unix.Munmap(memory) })
		return cuda.Host{Bytes: memory}, nil
	}
	var p unsafe.Pointer
	status := C.kg_cuMemAllocHost_v2(&d.link, &p, C.size_t(bytes))
	if status == C.KG_CUDA_ERROR_OUT_OF_MEMORY {
		return cuda.Host{}, full
	}
	if err := d.check(operation, status); err != nil {
		return cuda.Host{}, err
	}
	d.frees = append(d.frees, func() error { return d.check("free host memory", C.kg_cuMemFreeHost(&d.link, p)) })
	return cuda.Host{Bytes: unsafe.Slice((*byte)(p), bytes)}, nil
}

// Release implements sample.Device.
func (d *Device) Release() error {
	err := d.Wait()
	if d.side != nil {
		err = cmp.Or(err, d.check("wait for the GPU", C.kg_cuStreamSynchronize(&d.link, d.side.stream)))
	}
	if d.peer != nil {
		err = cmp.Or(err, d.peer.Release())
	}
	for _, free := range d.frees {
		err = cmp.Or(err, free())
	}
	d.forget()
	return err
}

// forget empties the records of a case.
func (d *Device) forget() {
	d.frees, d.allocations, d.registers = nil, map[device.Buffer]bool{}, map[string]int{}
}

// Upload implements cuda.Device.
func (d *Device) Upload(dst device.Buffer, src cuda.Host) error {
	dst = dst.Slice(0, int64(len(src.Bytes)))
	return d.check("copy to the GPU", C.kg_cuMemcpyHtoDAsync_v2(&d.link,
		C.kg_address(dst.Addr), unsafe.Pointer(unsafe.SliceData(src.Bytes)), C.size_t(dst.Size), d.stream))
}

// Download implements cuda.Device.
func (d *Device) Download(dst cuda.Host, src device.Buffer) error {
	src = src.Slice(0, int64(len(dst.Bytes)))
	return d.check("copy from the GPU", C.kg_cuMemcpyDtoHAsync_v2(&d.link,
		unsafe.Pointer(unsafe.SliceData(dst.Bytes)), C.kg_address(src.Addr), C.size_t(src.Size), d.stream))
}

// Copy implements cuda.Device.
func (d *Device) Copy(dst, src device.Buffer) error {
	return d.check("copy on the GPU", C.kg_cuMemcpyDtoDAsync_v2(&d.link,
		C.kg_address(dst.Slice(0, src.Size).Addr), C.kg_address(src.Addr), C.size_t(src.Size), d.stream))
}

// CopyToPeer implements cuda.Device.
func (d *Device) CopyToPeer(dst, src device.Buffer) error {
	if _, err := d.Peer(); err != nil {
		return err
	}
	return d.check("copy to the peer", C.kg_cuMemcpyPeerAsync(&d.link, C.kg_address(dst.Slice(0, src.Size).Addr),
		d.peer.link.context, C.kg_address(src.Addr), d.link.context, C.size_t(src.Size), d.stream))
}

// Read implements device.Device.
func (d *Device) Read(dst []byte, src device.Buffer) error {
	return d.lend(dst, func(h cuda.Host) error { return d.Download(h, src) })
}

// Write implements device.Device.
func (d *Device) Write(dst device.Buffer, src []byte) error {
	return d.lend(src, func(h cuda.Host) error { return d.Upload(dst, h) })
}

// lend queues a copy that uses Go's memory, and waits for it. The driver may use
// even pageable memory after the call has returned, so the collector has to leave it.
func (d *Device) lend(bytes []byte, queue func(cuda.Host) error) error {
	var pinner runtime.Pinner
	pinner.Pin(unsafe.SliceData(bytes))
	defer pinner.Unpin()
	if err := queue(cuda.Host{Bytes: bytes}); err != nil {
		return err
	}
	return d.Wait()
}
