//go:build linux && cgo

package driver

// #include "calls.h"
import "C"

import (
	"fmt"
	"unsafe"
)

const (
	pageBytes  = 4096
	blockPages = blockBytes / pageBytes
)

// moveManaged takes managed memory from the host to the GPU and back, by faults or by prefetches.
// The host writes 1 to each page, a kernel adds 2, and the host adds the pages up.
//
// Each launch has new memory. The driver would take the same pages going to and fro for
// thrashing, and stop moving them.
func (s *session) moveManaged() probe {
	s.require(C.KG_CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, "paging of managed memory on demand")
	kernel := s.newAdder().kernel
	prefetches := s.op == "managed-prefetch"
	toDevice := s.variant == "to=device"
	onHost := C.kg_location{_type: C.KG_CU_MEM_LOCATION_TYPE_HOST}

	return exactly("the sum of the pages", 3*blockPages, func() (sum uint64) {
		var at C.kg_word
		C.kg_cuMemAllocManaged(s.lib, &at, blockBytes, C.KG_CU_MEM_ATTACH_GLOBAL)
		s.later(func() { C.kg_cuMemFree_v2(s.lib, at) })
		C.kg_write_pages(s.lib, at, blockBytes, pageBytes, 1)

		if prefetches {
			s.timedIf(toDevice, func() { s.prefetch(at, s.location()) })
			s.checkPrefetched(at, s.gpu)
		}
		C.kg_launch(s.lib, kernel, blockPages, at, 2, s.stream)
		s.timedIf(!prefetches && toDevice, func() { C.kg_poll(s.lib, s.stream) })

		if prefetches {
			s.timedIf(!toDevice, func() { s.prefetch(at, onHost) })
			s.checkPrefetched(at, C.KG_CU_DEVICE_CPU)
		}
		s.timedIf(!prefetches && !toDevice, func() { sum = uint64(C.kg_sum_pages(s.lib, at, blockBytes, pageBytes)) })
		return sum
	})
}

// prefetch moves a block, and waits.
func (s *session) prefetch(at C.kg_word, to C.kg_location) {
	C.kg_cuMemPrefetchAsync_v2(s.lib, at, blockBytes, to, 0, s.stream)
	C.kg_poll(s.lib, s.stream)
}

// checkPrefetched is needed because the sum would be right without any prefetch.
func (s *session) checkPrefetched(at C.kg_word, want C.int) {
	var got C.int
	C.kg_cuMemRangeGetAttribute(s.lib, unsafe.Pointer(&got), C.sizeof_int, C.KG_CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, at, blockBytes)
	if got != want {
		s.fail(fmt.Errorf("wrong result: the driver says that it prefetched to device %d, not %d", got, want))
	}
}
