//go:build linux && cgo

package driver

// #include "calls.h"
import "C"

import (
	_ "embed"
	"unsafe"
)

//go:embed driver.ptx
var ptx string

// getKernel loads a module, and finds a kernel in it. That also loads the kernel's code, which
// the driver would otherwise put off.
func (c *caller) getKernel(code unsafe.Pointer, name *C.char) C.kg_function {
	var module C.kg_module
	var kernel C.kg_function
	C.kg_cuModuleLoadData(c.lib, &module, code)
	c.later(func() { C.kg_cuModuleUnload(c.lib, module) })
	C.kg_cuModuleGetFunction(c.lib, &kernel, module, name)
	return kernel
}

// loadModule times loading machine code, which needs neither the compiler nor its cache.
func (s *session) loadModule() probe {
	var linker C.kg_linker
	var cubin unsafe.Pointer // belongs to the linker
	var size C.size_t
	source := unsafe.Pointer(s.cString(ptx))
	C.kg_cuLinkCreate_v2(s.lib, 0, nil, nil, &linker)
	s.later(func() { C.kg_cuLinkDestroy(s.lib, linker) })
	C.kg_cuLinkAddData_v2(s.lib, linker, C.KG_CU_JIT_INPUT_PTX, source, C.size_t(len(ptx)+1), s.cString("driver.ptx"), 0, nil, nil)
	C.kg_cuLinkComplete(s.lib, linker, &cubin, &size)
	return exactly(scrambleResult, scrambled(), func() uint64 { return s.loadAndScramble(cubin) })
}

// loadAndScramble times loading a module, and returns what its kernel driver_scramble computes.
func (c *caller) loadAndScramble(code unsafe.Pointer) uint64 {
	word := c.newCounter()
	c.fill(word, 0)
	name := c.cString("driver_scramble")
	var kernel C.kg_function
	c.timed(func() { kernel = c.getKernel(code, name) })
	C.kg_launch(c.lib, kernel, 1, word, scrambleSeed, c.stream)
	return c.read(word)
}

const (
	scrambleSeed   = 1
	scrambleRounds = 256
	scrambleResult = "the result of the module's kernel"
)

// scrambled is the reference for driver_scramble.
func scrambled() uint64 {
	var x uint64 = scrambleSeed
	for round := range uint64(scrambleRounds) {
		x = (x^x>>29)*0x9e3779b97f4a7c15 + round
	}
	return x
}
