//go:build linux && cgo

package driver

// #include "calls.h"
import "C"

import "unsafe"

// This file has the queries that libraries make all the time.

const memoryTypeResult = "the type of memory that the driver reports"

// queryPointer asks where a buffer is, as MPI does for every message.
func (s *session) queryPointer() probe {
	var at C.kg_word
	p := probe{result: memoryTypeResult}
	switch s.variant {
	case "memory=device":
		at = s.newCounter()
		p.least, p.most = C.KG_CU_MEMORYTYPE_DEVICE, C.KG_CU_MEMORYTYPE_DEVICE
	case "memory=pinned":
		at = addressOf(s.hostMemory(pageBytes, true))
		p.least, p.most = C.KG_CU_MEMORYTYPE_HOST, C.KG_CU_MEMORYTYPE_HOST
	default: // the driver does not know pageable memory, or takes it for the host's
		at = addressOf(s.hostMemory(pageBytes, false))
		p.least, p.most = 0, C.KG_CU_MEMORYTYPE_HOST
	}
	p.run = func() (memoryType uint64) {
		s.timed(func() { memoryType = uint64(C.kg_memory_type(s.lib, at, repeats)) })
		return memoryType
	}
	return p
}

// queryDevice reads an attribute that the driver keeps, or one for which it asks the GPU.
// Those of the second kind are what cudaGetDeviceProperties spends its time on.
func (s *session) queryDevice() probe {
	query := func(attribute C.kg_enum, calls C.int) func() uint64 {
		return func() (answer uint64) {
			s.timed(func() { answer = uint64(C.kg_device_attribute(s.lib, attribute, s.gpu, calls)) })
			return answer
		}
	}
	if s.variant == "of=multiprocessors" {
		return exactly("the number of multiprocessors", uint64(s.device.SMs()), query(C.KG_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, repeats))
	}
	return probe{run: query(C.KG_CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1), result: "the clock in kHz", least: 1e3, most: 1e7}
}

// queryMemory reads the free memory, which cannot be more than the GPU has.
func (s *session) queryMemory() probe {
	var size C.size_t
	C.kg_cuDeviceTotalMem_v2(s.lib, &size, s.gpu)
	run := func() uint64 {
		var free, total C.size_t
		s.timed(func() { C.kg_cuMemGetInfo_v2(s.lib, &free, &total) })
		return uint64(free)
	}
	return probe{run: run, result: "the free memory", least: 1, most: uint64(size)}
}

// hostMemory allocates memory that the harness frees. It returns nil after a failure.
func (s *session) hostMemory(bytes int64, pinned bool) unsafe.Pointer {
	host, err := s.device.AllocHost(bytes, pinned)
	s.fail(err)
	clear(host.Bytes) // so that its pages exist
	return unsafe.Pointer(unsafe.SliceData(host.Bytes))
}

func addressOf(memory unsafe.Pointer) C.kg_word { return C.kg_word(uintptr(memory)) }
