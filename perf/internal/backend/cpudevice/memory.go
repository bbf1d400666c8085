//go:build linux && cgo

package cpudevice

// #include "kernels.h"
import "C"

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/sys/machine"
)

const (
	hugePage = 2 << 20
	// Each buffer starts this much further into its huge page than the last, so
	// that equal indices of two arrays do not compete for one cache set.
	stagger = 17<<12 + 5<<8
	// After so many buffers the offset starts again at 0, to stay within one huge page.
	staggerPeriod = 16
)

// Available implements sample.Device.
func (d *Device) Available() (int64, error) { return machine.Available() }

// Alloc implements device.Device. It asks for huge pages, which make a buffer's
// place in the caches the same in every process.
func (d *Device) Alloc(bytes int64) (device.Buffer, error) {
	if bytes <= 0 || bytes > math.MaxInt64/2 {
		return device.Buffer{}, fmt.Errorf("allocate %d bytes: the size is out of range", bytes)
	}
	// The extra pages are for aligning the start, for the stagger, and to complete the last page.
	mapping, err := unix.Mmap(-1, 0, int(bytes)+3*hugePage, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if errors.Is(err, unix.ENOMEM) {
		err = device.ErrOutOfMemory
	}
	if err != nil {
		return device.Buffer{}, fmt.Errorf("allocate %d bytes: %w", bytes, err)
	}
	_ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) // small pages serve too
	firstHugePage := (address(mapping) + hugePage - 1) &^ (hugePage - 1)
	start := firstHugePage + uintptr(len(d.mappings)%staggerPeriod*stagger)
	d.mappings = append(d.mappings, mapping)
	offset := int64(start - address(mapping))
	fence(mapping, mapping[offset:offset+bytes])
	b := device.Buffer{Addr: start, Size: bytes}
	d.buffers = append(d.buffers, b)
	return b, nil
}

// Buffers implements sample.Device.
func (d *Device) Buffers() []device.Buffer { return slices.Clone(d.buffers) }

// Fill implements device.Device. Each thread touches its share first, which
// places that share on its memory node.
func (d *Device) Fill(b device.Buffer, t device.Type, seed uint32) error {
	args := C.kg_fill_args{
		data:   C.uintptr_t(b.Addr),
		n:      C.int64_t(b.Size / t.Size()),
		format: C.int(t),
		seed:   C.uint32_t(seed),
	}
	launch := d.Prepare(unsafe.Pointer(C.kg_fill[d.isa]), unsafe.Pointer(&args))
	return launch()
}

// Read implements device.Device.
func (d *Device) Read(dst []byte, src device.Buffer) error {
	memory, err := d.bytes(src.Slice(0, int64(len(dst))))
	copy(dst, memory)
	return err
}

// Write implements device.Device.
func (d *Device) Write(dst device.Buffer, src []byte) error {
	memory, err := d.bytes(dst.Slice(0, int64(len(src))))
	copy(memory, src)
	return err
}

// Release implements sample.Device.
func (d *Device) Release() error {
	var errs []error
	for _, mapping := range d.mappings {
		fence(mapping, mapping) // whatever is mapped here next must not trip the sanitizer
		errs = append(errs, unix.Munmap(mapping))
	}
	d.mappings = nil
	d.buffers = nil
	return errors.Join(errs...)
}

// bytes returns a buffer's memory as a slice.
func (d *Device) bytes(b device.Buffer) ([]byte, error) {
	for _, mapping := range d.mappings {
		offset := int64(b.Addr - address(mapping))
		if offset >= 0 && offset+b.Size <= int64(len(mapping)) {
			return mapping[offset : offset+b.Size], nil
		}
	}
	return nil, fmt.Errorf("the buffer at %#x is not this device's, or was released", b.Addr)
}

func address(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }
