//go:build linux && cgo

package cudadevice

// #include "calls.h"
import "C"

import (
	"fmt"
	"math"
	"slices"

	"github.com/kernelgate/kernelgate/perf/device"
)

// An array is a device.Array of any type.
type array interface {
	Buffer() (device.Buffer, error)
}

// withBuffers returns a copy of args in which each array is replaced by its buffer.
func withBuffers(args []any) ([]any, error) {
	plain := slices.Clone(args)
	for i, arg := range args {
		a, ok := arg.(array)
		if !ok {
			continue
		}
		b, err := a.Buffer()
		if err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
		plain[i] = b
	}
	return plain, nil
}

// checkArguments compares arguments with the kernel's parameters, which the driver does not do.
func (d *Device) checkArguments(f function, args []any) error {
	if len(args) > C.KG_MOST_ARGUMENTS {
		return fmt.Errorf("%d arguments; a launch has at most %d", len(args), C.KG_MOST_ARGUMENTS)
	}
	if f.entry != nil {
		return checkTypes(args, f.entry.Params)
	}
	for i, arg := range args {
		if _, kind := encode(arg); kind == "" {
			return fmt.Errorf("argument %d is a %T, which is not among the types of cuda.Call's Args", i+1, arg)
		}
	}
	if d.link.recent.cuFuncGetParamInfo == nil {
		return nil
	}
	sizes, err := d.parameterSizes(f)
	if err != nil {
		return err
	}
	return checkSizes(args, sizes)
}

func checkTypes(args []any, params []string) error {
	if len(args) != len(params) {
		return fmt.Errorf("%d arguments for %d parameters", len(args), len(params))
	}
	for i, arg := range args {
		if _, kind := encode(arg); kind != params[i] {
			return fmt.Errorf("argument %d is a %T, and the kernel takes .%s", i+1, arg, params[i])
		}
	}
	return nil
}

func checkSizes(args []any, sizes []int) error {
	if len(args) != len(sizes) {
		return fmt.Errorf("%d arguments for %d parameters", len(args), len(sizes))
	}
	for i, arg := range args {
		if _, kind := encode(arg); sizeOf[kind] != sizes[i] {
			return fmt.Errorf("argument %d is a %T, and the kernel takes %d bytes", i+1, arg, sizes[i])
		}
	}
	return nil
}

// parameterSizes asks the driver for one parameter after another, until it refuses the index.
func (d *Device) parameterSizes(f function) ([]int, error) {
	var sizes []int
	for {
		var offset, size C.size_t
		status := C.kg_cuFuncGetParamInfo(&d.link, f.handle, C.size_t(len(sizes)), &offset, &size)
		if status == C.KG_CUDA_ERROR_INVALID_VALUE {
			return sizes, nil
		}
		if err := d.check("list the parameters", status); err != nil {
			return nil, err
		}
		sizes = append(sizes, int(size))
	}
}

// sizeOf has the bytes of each type that encode returns.
var sizeOf = map[string]int{"u32": 4, "f32": 4, "u64": 8, "f64": 8}

// encode returns an argument's bits and its type as PTX spells it.
func encode(arg any) (uint64, string) {
	switch v := arg.(type) {
	case device.Buffer:
		return uint64(v.Addr), "u64"
	case int64:
		return uint64(v), "u64"
	case uint64:
		return v, "u64"
	case int32:
		return uint64(uint32(v)), "u32"
	case uint32:
		return uint64(v), "u32"
	case float32:
		return uint64(math.Float32bits(v)), "f32"
	case *float32:
		return uint64(math.Float32bits(*v)), "f32"
	case float64:
		return math.Float64bits(v), "f64"
	}
	return 0, ""
}
