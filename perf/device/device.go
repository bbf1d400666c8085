// Package device describes what every device offers a benchmark: its identity, and memory to
// allocate, fill and read. To launch a kernel, a benchmark converts its Device to a cpu.Device
// or a cuda.Device.
package device

import (
	"errors"
	"fmt"
)

// The backends, as Info.Backend and the --backend flag spell them.
const (
	CPU  = "cpu"
	CUDA = "cuda"
)

// ErrOutOfMemory is wrapped by an allocation that the device cannot satisfy.
var ErrOutOfMemory = errors.New("out of memory")

// ErrUnsupported is wrapped when this machine lacks what a case needs: a second
// GPU, a library, or a number format. It never stands for a fault.
var ErrUnsupported = errors.New("not supported here")

// A Device runs kernels. It serves one goroutine at a time. Only kernelgate
// implements it, and may add methods.
type Device interface {
	Info() Info

	// Alloc returns uninitialised memory, aligned to at least 256 bytes. The harness
	// frees it when the case ends.
	Alloc(bytes int64) (Buffer, error)
	// Fill sets element i of b to Value(t, seed, i).
	Fill(b Buffer, t Type, seed uint32) error
	// Read waits for launched work, then copies the start of src to dst.
	Read(dst []byte, src Buffer) error
	// Write waits for launched work, then copies src to the start of dst.
	Write(dst Buffer, src []byte) error
}

// Info identifies a device.
type Info struct {
	Backend string
	Name    string // the model
	ID      string // this unit: a GPU's UUID
	Class   string // hardware whose results compare with this one's; empty for a CPU
	Cache   int64  // bytes of last-level cache
	// Config holds further configuration lines, such as library versions.
	Config map[string]string
}

// A Buffer is a range of a device's memory. Only a CPU's can be dereferenced.
type Buffer struct {
	Addr uintptr
	Size int64
}

// Slice returns size bytes of b from offset on. Like slicing in Go, it panics
// when they lie outside b.
func (b Buffer) Slice(offset, size int64) Buffer {
	if offset < 0 || size < 0 || offset > b.Size-size {
		panic(fmt.Sprintf("device: %d bytes at offset %d lie outside a buffer of %d", size, offset, b.Size))
	}
	return Buffer{Addr: b.Addr + uintptr(offset), Size: size}
}
