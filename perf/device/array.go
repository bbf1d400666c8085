package device

import "unsafe"

// A Number is a type that an Array can hold.
type Number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// An Array is a Buffer whose elements have a type. It can be an argument of a CUDA kernel.
type Array[T Number] struct {
	device Device
	buffer Buffer
	err    error // of NewArray
}

// NewArray allocates an array on the device, and copies values to it. The harness frees it
// when the case ends. If NewArray fails, whatever uses the array returns the error: its
// methods, and the call that prepares a kernel with it.
func NewArray[T Number](d Device, values []T) Array[T] {
	raw := bytesOf(values)
	b, err := d.Alloc(int64(len(raw)))
	if err == nil {
		err = d.Write(b, raw)
	}
	return Array[T]{device: d, buffer: b, err: err}
}

// Buffer returns the array's memory.
func (a Array[T]) Buffer() (Buffer, error) { return a.buffer, a.err }

// Read waits for launched work, then returns a copy of the elements.
func (a Array[T]) Read() ([]T, error) {
	if a.err != nil {
		return nil, a.err
	}
	var element T
	values := make([]T, a.buffer.Size/int64(unsafe.Sizeof(element)))
	if err := a.device.Read(bytesOf(values), a.buffer); err != nil {
		return nil, err
	}
	return values, nil
}

// Check reads the array, and compares it with a reference as Compare does.
func (a Array[T]) Check(want []T, relative, absolute float64) error {
	got, err := a.Read()
	if err != nil {
		return err
	}
	return Compare(got, want, relative, absolute)
}

// bytesOf returns the memory of values. Every device has the host's byte order.
func bytesOf[T Number](values []T) []byte {
	var element T
	start := unsafe.Pointer(unsafe.SliceData(values))
	return unsafe.Slice((*byte)(start), len(values)*int(unsafe.Sizeof(element)))
}
