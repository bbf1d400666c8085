//go:build linux && cgo

package driver

// #include "calls.h"
import "C"

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/device"
)

// This file has the ways to get memory. Each probe times getting it and giving it back, and
// tries it in between.

const (
	patternByte = 0x5a
	pattern     = 0x5a5a5a5a5a5a5a5a
)

// usingBlocks returns a probe that writes to the end of each block that it allocates, and reads that back.
func (s *session) usingBlocks(allocate func(at *C.kg_word), free func(at C.kg_word)) probe {
	return exactly("the block's last word", pattern, func() uint64 {
		var at C.kg_word
		s.timed(func() { allocate(&at) })
		last := at + blockBytes - wordBytes
		s.fill(last, patternByte)
		word := s.read(last)
		s.fill(last, 0) // the next block may be the same memory
		s.timed(func() { free(at) })
		return word
	})
}

func (s *session) allocPlain() probe {
	return s.usingBlocks(
		func(at *C.kg_word) { C.kg_cuMemAlloc_v2(s.lib, at, blockBytes) },
		func(at C.kg_word) { C.kg_cuMemFree_v2(s.lib, at) })
}

// allocFromPool uses a pool that keeps what is freed, as those of frameworks do.
func (s *session) allocFromPool() probe {
	s.require(C.KG_CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, "memory pools")
	properties := C.kg_pool_properties{_type: C.KG_CU_MEM_ALLOCATION_TYPE_PINNED, location: s.location()}
	var pool C.kg_pool
	C.kg_cuMemPoolCreate(s.lib, &pool, &properties)
	s.later(func() { C.kg_cuMemPoolDestroy(s.lib, pool) })
	var keep uint64 = math.MaxUint64
	C.kg_cuMemPoolSetAttribute(s.lib, pool, C.KG_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, unsafe.Pointer(&keep))
	return s.usingBlocks(
		func(at *C.kg_word) { C.kg_cuMemAllocFromPoolAsync(s.lib, at, blockBytes, pool, s.stream) },
		func(at C.kg_word) { C.kg_cuMemFreeAsync(s.lib, at, s.stream) })
}

// allocVirtual takes the steps of the virtual-memory calls, as NCCL and PyTorch's expandable segments do.
func (s *session) allocVirtual() probe {
	s.require(C.KG_CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, "virtual memory management")
	kind := &C.kg_allocation_properties{_type: C.KG_CU_MEM_ALLOCATION_TYPE_PINNED, location: s.location()}
	access := C.kg_access{location: s.location(), flags: C.KG_CU_MEM_ACCESS_FLAGS_PROT_READWRITE}
	var unit C.size_t
	C.kg_cuMemGetAllocationGranularity(s.lib, &unit, kind, C.KG_CU_MEM_ALLOC_GRANULARITY_MINIMUM)
	if unit == 0 || blockBytes%unit != 0 {
		s.fail(fmt.Errorf("%w: this GPU maps memory in units of %d bytes", device.ErrUnsupported, unit))
	}

	var handle C.kg_word
	allocate := func(at *C.kg_word) {
		C.kg_cuMemCreate(s.lib, &handle, blockBytes, kind, 0)
		C.kg_cuMemAddressReserve(s.lib, at, blockBytes, 0, 0, 0)
		C.kg_cuMemMap(s.lib, *at, blockBytes, 0, handle, 0)
		C.kg_cuMemSetAccess(s.lib, *at, blockBytes, &access, 1)
	}
	free := func(at C.kg_word) {
		C.kg_cuMemUnmap(s.lib, at, blockBytes)
		C.kg_cuMemAddressFree(s.lib, at, blockBytes)
		C.kg_cuMemRelease(s.lib, handle)
	}
	return s.usingBlocks(allocate, free)
}

// location is that of the GPU's memory.
func (s *session) location() C.kg_location {
	return C.kg_location{_type: C.KG_CU_MEM_LOCATION_TYPE_DEVICE, id: s.gpu}
}

// pinning returns a probe that has the driver confirm that the end of each block is pinned.
func (s *session) pinning(pin func() unsafe.Pointer, unpin func(unsafe.Pointer)) probe {
	return exactly(memoryTypeResult, C.KG_CU_MEMORYTYPE_HOST, func() uint64 {
		var memory unsafe.Pointer
		s.timed(func() { memory = pin() })
		memoryType := C.kg_memory_type(s.lib, addressOf(memory)+blockBytes-1, 1)
		s.timed(func() { unpin(memory) })
		return uint64(memoryType)
	})
}

func (s *session) allocPinned() probe {
	allocate := func() (memory unsafe.Pointer) {
		C.kg_cuMemAllocHost_v2(s.lib, &memory, blockBytes)
		return memory
	}
	return s.pinning(allocate, func(memory unsafe.Pointer) { C.kg_cuMemFreeHost(s.lib, memory) })
}

func (s *session) registerHost() probe {
	s.require(C.KG_CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED, "way to register host memory")
	pageable := s.hostMemory(blockBytes, false)
	register := func() unsafe.Pointer {
		C.kg_cuMemHostRegister_v2(s.lib, pageable, blockBytes, 0)
		return pageable
	}
	return s.pinning(register, func(memory unsafe.Pointer) { C.kg_cuMemHostUnregister(s.lib, memory) })
}
