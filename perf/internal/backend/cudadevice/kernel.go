//go:build linux && cgo

package cudadevice

// #include "calls.h"
import "C"

import (
	"fmt"
	"maps"
	"math"
	"strings"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend/builtin"
	"github.com/kernelgate/kernelgate/perf/internal/backend/ptx"
)

// A module is a PTX text that the driver has compiled.
type module struct {
	handle  C.kg_module
	entries map[string]ptx.Entry
}

// Prepare implements cuda.Device.
func (d *Device) Prepare(c cuda.Call) (launch func() error, err error) { return d.prepare(c, d.stream) }

func (d *Device) prepare(c cuda.Call, stream C.kg_stream) (launch func() error, err error) {
	m, err := d.load(c.PTX)
	if err != nil {
		return nil, err
	}
	entry, ok := m.entries[c.Name]
	if !ok {
		return nil, fmt.Errorf("prepare %s: the PTX has no such kernel; regenerate it", c.Name)
	}
	if c.Threads == 0 {
		c.Threads = entry.MaxThreads
	}
	if err := checkCall(c, entry); err != nil {
		return nil, fmt.Errorf("prepare %s: %w", c.Name, err)
	}

	args := &C.kg_launch_args{blocks: C.uint(c.Blocks), threads: C.uint(c.Threads)}
	var varying []int // the arguments that are read again at each launch
	for i, arg := range c.Args {
		bits, _ := encode(arg)
		args.arguments[i] = C.uint64_t(bits)
		if _, isPointer := arg.(*float32); isPointer {
			varying = append(varying, i)
		}
	}

	name := C.CString(c.Name)
	defer C.free(unsafe.Pointer(name))
	status := C.kg_cuModuleGetFunction(&d.link, &args.function, m.handle, name)
	if err := d.check("load "+c.Name, status); err != nil {
		return nil, err
	}
	var registers C.int
	status = C.kg_cuFuncGetAttribute(&d.link, &registers, C.KG_CU_FUNC_ATTRIBUTE_NUM_REGS, args.function)
	if err := d.check("load "+c.Name, status); err != nil {
		return nil, err
	}
	if c.PTX != builtin.PTX {
		d.registers[c.Name] = int(registers)
	}

	operation := "launch " + c.Name
	launch = func() error {
		for _, i := range varying {
			bits, _ := encode(c.Args[i])
			args.arguments[i] = C.uint64_t(bits)
		}
		return d.check(operation, C.kg_launch(&d.link, args, stream))
	}
	return launch, nil
}

// checkCall compares a call with the kernel's declaration, which the driver does not do.
func checkCall(c cuda.Call, entry ptx.Entry) error {
	switch {
	case len(c.Args) != len(entry.Params) || len(c.Args) > C.KG_MOST_ARGUMENTS:
		return fmt.Errorf("%d arguments for %d parameters (at most %d)", len(c.Args), len(entry.Params), C.KG_MOST_ARGUMENTS)
	case c.Blocks < 1 || c.Blocks > math.MaxInt32:
		return fmt.Errorf("%d blocks; a grid has 1 to %d", c.Blocks, math.MaxInt32)
	case c.Threads < 1 || c.Threads > entry.MaxThreads:
		return fmt.Errorf("%d threads; its blocks have 1 to %d", c.Threads, entry.MaxThreads)
	}
	for i, arg := range c.Args {
		if _, kind := encode(arg); kind != entry.Params[i] {
			return fmt.Errorf("argument %d is a %T, and the kernel takes .%s", i+1, arg, entry.Params[i])
		}
	}
	return nil
}

// Registers tells, for each kernel that has been prepared since the last Release, how many
// registers the driver's compiler gave one thread.
func (d *Device) Registers() map[string]int { return maps.Clone(d.registers) }

// encode returns an argument's bits and its type as PTX spells it.
func encode(arg any) (uint64, string) {
	switch v := arg.(type) {
	case device.Buffer:
		return uint64(v.Addr), "u64"
	case int64:
		return uint64(v), "u64"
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

// load has the driver compile a PTX text, unless it has done so before.
func (d *Device) load(text string) (*module, error) {
	if m := d.modules[text]; m != nil {
		return m, nil
	}
	parsed, err := ptx.Parse(text)
	if err != nil {
		return nil, err
	}
	image := C.CString(text)
	defer C.free(unsafe.Pointer(image))
	var handle C.kg_module
	var log [4096]C.char
	status := C.kg_load(&d.link, &handle, image, &log[0], C.size_t(len(log)-1))
	if status == C.KG_CUDA_ERROR_UNSUPPORTED_PTX_VERSION {
		return nil, fmt.Errorf("load PTX: its ISA %s is too new for this driver, which supports CUDA %s; upgrade the driver",
			parsed.Version, d.version)
	}
	if err := d.check("load PTX", status); err != nil {
		return nil, fmt.Errorf("%w %s", err, strings.TrimSpace(C.GoString(&log[0])))
	}
	d.modules[text] = &module{handle: handle, entries: parsed.Entries}
	return d.modules[text], nil
}
