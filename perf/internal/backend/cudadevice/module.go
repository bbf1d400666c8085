//go:build linux && cgo

package cudadevice

// #include "calls.h"
import "C"

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/internal/backend/ptx"
)

// A module is PTX, a cubin or a fatbin that the driver has loaded.
type module struct {
	handle  C.kg_module
	entries map[string]ptx.Entry // nil unless it is PTX
}

// load has the driver load a module, unless it has done so before.
func (d *Device) load(image string) (*module, error) {
	if m := d.modules[image]; m != nil {
		return m, nil
	}
	format, err := formatOf(image)
	if err != nil {
		return nil, err
	}
	var parsed ptx.Module
	if format == formatPTX {
		parsed, err = ptx.Parse(image)
		if err != nil {
			return nil, err
		}
	}
	cImage := C.CString(image) // it copies the zeros inside a binary too
	defer C.free(unsafe.Pointer(cImage))
	var handle C.kg_module
	var log [4096]C.char
	status := C.kg_load(&d.link, &handle, cImage, &log[0], C.size_t(len(log)-1))
	if status == C.KG_CUDA_ERROR_UNSUPPORTED_PTX_VERSION && format == formatPTX {
		return nil, fmt.Errorf("load PTX: its ISA %s is too new for this driver, which supports CUDA %s; upgrade the driver",
			parsed.Version, d.version)
	}
	operation := "load " + format
	if format != formatPTX {
		operation += fmt.Sprintf(" on sm_%d%d", d.card.major, d.card.minor)
	}
	if err := d.check(operation, status); err != nil {
		return nil, fmt.Errorf("%w %s", err, strings.TrimSpace(C.GoString(&log[0])))
	}
	d.modules[image] = &module{handle: handle, entries: parsed.Entries}
	return d.modules[image], nil
}

// A function is a kernel in a loaded module.
type function struct {
	handle     C.kg_function
	entry      *ptx.Entry // nil unless the module is PTX
	maxThreads int        // in a block
	registers  int        // of one thread
}

// function loads a module, and finds a kernel in it.
func (d *Device) function(image, name string) (function, error) {
	m, err := d.load(image)
	if err != nil {
		return function{}, err
	}
	var f function
	if m.entries != nil {
		entry, ok := m.entries[name]
		if !ok {
			return f, fmt.Errorf("prepare %s: the PTX has no such kernel; regenerate it, and %s", name, mindMangling)
		}
		f.entry = &entry
	}

	cName := C.CString(name)
	defer C.free(unsafe.Pointer(cName))
	var handle C.kg_function
	status := C.kg_cuModuleGetFunction(&d.link, &handle, m.handle, cName)
	if status == C.KG_CUDA_ERROR_NOT_FOUND && f.entry == nil {
		return f, fmt.Errorf("prepare %s: the module has no such kernel; %s", name, mindMangling)
	}
	if err := d.check("load "+name, status); err != nil {
		return f, err
	}
	var registers, maxThreads C.int
	status = firstFailure(
		C.kg_cuFuncGetAttribute(&d.link, &registers, C.KG_CU_FUNC_ATTRIBUTE_NUM_REGS, handle),
		C.kg_cuFuncGetAttribute(&d.link, &maxThreads, C.KG_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, handle),
	)
	f.handle = handle
	f.registers = int(registers)
	f.maxThreads = int(maxThreads)
	return f, d.check("load "+name, status)
}

const mindMangling = `declare the kernel extern "C" or give its mangled name`
