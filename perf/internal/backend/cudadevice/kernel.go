//go:build linux && cgo

package cudadevice

// #include "calls.h"
import "C"

import (
	"fmt"
	"maps"
	"math"

	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend/builtin"
)

// Prepare implements cuda.Device.
func (d *Device) Prepare(c cuda.Call) (launch func() error, err error) {
	return d.prepareCall(c, d.stream)
}

func (d *Device) prepareCall(c cuda.Call, stream C.kg_stream) (launch func() error, err error) {
	f, err := d.function(c.PTX, c.Name)
	if err != nil {
		return nil, err
	}
	if c.Threads == 0 && f.entry != nil {
		c.Threads = f.entry.MaxThreads
	}
	l := cuda.Launch{
		Module: c.PTX,
		Name:   c.Name,
		Grid:   cuda.Dim3{c.Blocks},
		Block:  cuda.Dim3{int64(c.Threads)},
		Args:   c.Args,
	}
	return d.prepare(f, l, stream)
}

// PrepareLaunch implements cuda.Device.
func (d *Device) PrepareLaunch(l cuda.Launch) (launch func() error, err error) {
	f, err := d.function(l.Module, l.Name)
	if err != nil {
		return nil, err
	}
	return d.prepare(f, l, d.stream)
}

func (d *Device) prepare(f function, l cuda.Launch, stream C.kg_stream) (launch func() error, err error) {
	l, err = d.complete(f, l)
	if err != nil {
		return nil, fmt.Errorf("prepare %s: %w", l.Name, err)
	}
	if l.Module != builtin.PTX {
		d.registers[l.Name] = f.registers
	}

	args := &C.kg_launch_args{function: f.handle, shared: C.uint(l.SharedBytes)}
	for axis := range 3 {
		args.grid[axis] = C.uint(l.Grid[axis])
		args.block[axis] = C.uint(l.Block[axis])
	}
	var varying []int // the arguments that are read again at each launch
	for i, arg := range l.Args {
		bits, _ := encode(arg)
		args.arguments[i] = C.uint64_t(bits)
		if _, isPointer := arg.(*float32); isPointer {
			varying = append(varying, i)
		}
	}

	operation := "launch " + l.Name
	launch = func() error {
		for _, i := range varying {
			bits, _ := encode(l.Args[i])
			args.arguments[i] = C.uint64_t(bits)
		}
		return d.check(operation, C.kg_launch(&d.link, args, stream))
	}
	return launch, nil
}

// complete fills in what a launch leaves out, checks it, and lets the kernel have its shared memory.
func (d *Device) complete(f function, l cuda.Launch) (_ cuda.Launch, err error) {
	l.Grid = withOnes(l.Grid)
	l.Block = withOnes(l.Block)
	l.Args, err = withBuffers(l.Args)
	if err != nil {
		return l, err
	}
	if err := d.checkArguments(f, l.Args); err != nil {
		return l, err
	}
	if err := checkShape(l.Grid, l.Block, int64(f.maxThreads)); err != nil {
		return l, err
	}
	return l, d.allowShared(f, l.SharedBytes)
}

// withOnes replaces a y or z of 0 by 1.
func withOnes(size cuda.Dim3) cuda.Dim3 {
	for axis := 1; axis < 3; axis++ {
		if size[axis] == 0 {
			size[axis] = 1
		}
	}
	return size
}

// CUDA's limits, which are the same on every GPU that the backend supports.
var (
	largestGrid  = cuda.Dim3{math.MaxInt32, 65535, 65535}
	largestBlock = cuda.Dim3{1024, 1024, 64}
)

func checkShape(grid, block cuda.Dim3, maxThreads int64) error {
	for axis, name := range "xyz" {
		if grid[axis] < 1 || grid[axis] > largestGrid[axis] {
			return fmt.Errorf("%d blocks along %c; a grid has 1 to %d", grid[axis], name, largestGrid[axis])
		}
		if block[axis] < 1 || block[axis] > largestBlock[axis] {
			return fmt.Errorf("%d threads along %c; a block has 1 to %d", block[axis], name, largestBlock[axis])
		}
	}
	threads := block[0] * block[1] * block[2]
	if threads > maxThreads {
		return fmt.Errorf("%d threads; its blocks have 1 to %d", threads, maxThreads)
	}
	return nil
}

// allowShared lets a kernel have so many bytes of dynamic shared memory. Without that, its
// static and dynamic shared memory together are limited to 48 KiB. The limit is never
// lowered, because another launch of the same kernel may need more.
func (d *Device) allowShared(f function, bytes int64) error {
	if bytes < 0 {
		return fmt.Errorf("%d bytes of shared memory: the size is out of range", bytes)
	}
	if bytes == 0 {
		return nil
	}
	var allowed, static, most C.int
	status := firstFailure(
		C.kg_cuFuncGetAttribute(&d.link, &allowed, C.KG_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, f.handle),
		C.kg_cuFuncGetAttribute(&d.link, &static, C.KG_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, f.handle),
		C.kg_cuDeviceGetAttribute(&d.link, &most, C.KG_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, d.card.handle),
	)
	if err := d.check("read the limits of shared memory", status); err != nil {
		return err
	}
	if bytes <= int64(allowed) {
		return nil
	}
	if bytes > int64(most-static) {
		return fmt.Errorf("%w: a block needs %d bytes of dynamic and %d of static shared memory, and this GPU allows %d in all",
			device.ErrUnsupported, bytes, static, most)
	}
	status = C.kg_cuFuncSetAttribute(&d.link, f.handle, C.KG_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, C.int(bytes))
	return d.check("raise the limit of shared memory", status)
}

// Registers tells, for each kernel that has been prepared since the last Release, how many
// registers its compiler gave one thread.
func (d *Device) Registers() map[string]int { return maps.Clone(d.registers) }
