//go:build linux && cgo

package driver

// #include "calls.h"
import "C"

import (
	"fmt"
	"os"
	"strings"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/device"
)

// This file has the cases that time what a process does only once. A worker has done all of it
// already, so each launch starts a fresh process (fresh.go), which takes one of the steps.

// steps are by op. Each is given the GPU's UUID, and returns the probe's result.
var steps = map[string]func(c *caller, id string) uint64{
	"init": func(c *caller, id string) uint64 {
		c.loadCUDA()
		c.timed(func() { C.kg_cuInit(c.lib, 0) })
		return c.findGPU(id)
	},
	"context": func(c *caller, id string) uint64 {
		c.openGPU(id, true)
		word := c.newCounter()
		c.fill(word, patternByte)
		return c.read(word)
	},
	"jit": func(c *caller, id string) uint64 {
		c.openGPU(id, false)
		return c.loadAndScramble(unsafe.Pointer(c.cString(ptx)))
	},
	"nvml-init": func(c *caller, id string) uint64 {
		c.loadNVML()
		c.timed(func() { C.kg_nvmlInit_v2(c.lib) })
		if c.findCard(id) == nil {
			return 0
		}
		return 1
	},
}

// findGPU makes the GPU with a UUID the caller's, and returns how many have that UUID.
func (c *caller) findGPU(id string) (found uint64) {
	var gpus C.int
	C.kg_cuDeviceGetCount(c.lib, &gpus)
	for ordinal := range gpus {
		var gpu C.int
		var uuid C.kg_uuid
		C.kg_cuDeviceGet(c.lib, &gpu, ordinal)
		C.kg_cuDeviceGetUuid_v2(c.lib, &uuid, gpu)
		if strings.HasSuffix(strings.ReplaceAll(id, "-", ""), fmt.Sprintf("%x", uuid.bytes)) {
			c.gpu = gpu
			found++
		}
	}
	return found
}

// openGPU starts the driver, and creates a context. It may time the creation.
func (c *caller) openGPU(id string, timed bool) {
	c.loadCUDA()
	C.kg_cuInit(c.lib, 0)
	if c.findGPU(id) == 0 {
		c.fail(fmt.Errorf("the driver does not list %s", id))
	}
	var context C.kg_context
	c.timedIf(timed, func() { C.kg_cuDevicePrimaryCtxRetain(c.lib, &context, c.gpu) })
	c.later(func() { C.kg_cuDevicePrimaryCtxRelease_v2(c.lib, c.gpu) })
	C.kg_cuCtxSetCurrent(c.lib, context)
}

const foundResult = "the number of GPUs with this one's UUID"

func (s *session) startCUDA() probe {
	return inFreshProcesses(foundResult, 1, func() uint64 { return s.takeStep() })
}

func (s *session) startNVML() probe {
	s.openNVML() // to skip the case if there is none
	return inFreshProcesses(foundResult, 1, func() uint64 { return s.takeStep() })
}

func (s *session) createContext() probe {
	s.requireSecondContext()
	return inFreshProcesses("a word written in the new context", pattern, func() uint64 { return s.takeStep() })
}

// compilePTX times loading PTX with a cache that is empty, or that an earlier process has filled.
func (s *session) compilePTX() probe {
	s.requireSecondContext()
	loadWith := func(cache string) uint64 { return s.takeStep("CUDA_CACHE_DISABLE=0", "CUDA_CACHE_PATH="+cache) }
	if s.variant == "cache=cold" {
		return inFreshProcesses(scrambleResult, scrambled(), func() uint64 { return loadWith(s.newCache()) })
	}
	cache := s.newCache()
	loadWith(cache)
	if files, _ := os.ReadDir(cache); len(files) == 0 {
		s.fail(fmt.Errorf("%w: the driver keeps nothing in its cache of compiled PTX", device.ErrUnsupported))
	}
	return inFreshProcesses(scrambleResult, scrambled(), func() uint64 { return loadWith(cache) })
}

// newCache makes an empty folder, so that the user's own cache is neither used nor changed.
func (s *session) newCache() string {
	if s.failed() {
		return ""
	}
	folder, err := os.MkdirTemp("", "kernelgate-jit-")
	s.fail(err)
	s.later(func() { s.fail(os.RemoveAll(folder)) })
	return folder
}

func (s *session) requireSecondContext() {
	if s.attribute(C.KG_CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) != C.KG_CU_COMPUTEMODE_DEFAULT {
		s.fail(fmt.Errorf("%w: the case needs a second process on the GPU, and the GPU's compute mode is exclusive", device.ErrUnsupported))
	}
}

// inFreshProcesses is exactly, for a probe that is too slow for a trial. Its calls are among
// those that the worker has made already.
func inFreshProcesses(result string, want uint64, run func() uint64) probe {
	p := exactly(result, want, run)
	p.noTrial = true
	return p
}
