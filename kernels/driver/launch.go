//go:build linux && cgo

package driver

// #include "calls.h"
import "C"

import "unsafe"

// This file has the cases that launch kernels, and wait for them.

const countResult = "the count that the kernels leave"

// An adder launches kernels that add to a counter.
type adder struct {
	*caller
	kernel  C.kg_function
	counter C.kg_word
}

func (c *caller) newAdder() adder {
	kernel := c.getKernel(unsafe.Pointer(c.cString(ptx)), c.cString("driver_add"))
	return adder{caller: c, kernel: kernel, counter: c.newCounter()}
}

// add queues so many kernels, each of which adds the amount.
func (a adder) add(kernels int, amount C.kg_word) {
	for range kernels {
		C.kg_launch(a.lib, a.kernel, 1, a.counter, amount, a.stream)
	}
}

// counting returns a probe whose calls must raise the counter from 0 to want.
func (a adder) counting(want uint64, calls func()) probe {
	return exactly(countResult, want, func() uint64 {
		a.fill(a.counter, 0)
		calls()
		return a.read(a.counter)
	})
}

// launchKernels queues too few kernels to fill the driver's queue, so it never waits for the GPU.
func (s *session) launchKernels() probe {
	a := s.newAdder()
	return a.counting(repeats, func() {
		s.timed(func() { a.add(repeats, 1) })
	})
}

func (s *session) waitForStream() probe {
	return s.waiting(func() { C.kg_cuStreamSynchronize(s.lib, s.stream) })
}

func (s *session) waitForEvent() probe {
	var event C.kg_event
	C.kg_cuEventCreate(s.lib, &event, C.KG_CU_EVENT_DISABLE_TIMING)
	s.later(func() { C.kg_cuEventDestroy_v2(s.lib, event) })
	return s.waiting(func() {
		C.kg_cuEventRecord(s.lib, event, s.stream)
		C.kg_cuEventSynchronize(s.lib, event)
	})
}

// waiting returns a probe that times a wait for one kernel. The count is copied to the host
// before the wait and read right after it, so it is there only if the wait has really waited.
func (s *session) waiting(wait func()) probe {
	a := s.newAdder()
	count := (*uint64)(s.hostMemory(wordBytes, true))
	return exactly(countResult, 1, func() uint64 {
		*count = 0
		s.fill(a.counter, 0)
		a.add(1, 1)
		C.kg_cuMemcpyDtoHAsync_v2(s.lib, unsafe.Pointer(count), a.counter, wordBytes, s.stream)
		s.timed(wait)
		return *count
	})
}
