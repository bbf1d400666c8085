//go:build linux && cgo

package driver

// #include "calls.h"
import "C"

import (
	"errors"
	"maps"
	"math"
	"slices"
	"sync/atomic"

	"github.com/kernelgate/kernelgate/perf/device"
)

// This file has the queries that monitors make, and what they cost other programs.

// A reading is one of NVML's, with the values that a working GPU can have.
type reading struct {
	name        string
	least, most uint64
	take        func(lib *C.kg_library, card C.kg_card) uint64
}

// readings are by a case's variant.
var readings = map[string]reading{
	"of=memory": {"the memory in use", 1, math.MaxInt64, func(lib *C.kg_library, card C.kg_card) uint64 {
		var memory C.kg_card_memory
		C.kg_nvmlDeviceGetMemoryInfo(lib, card, &memory)
		return uint64(memory.used)
	}},
	"of=clock": {"the clock in MHz", 1, 1e4, func(lib *C.kg_library, card C.kg_card) uint64 {
		var mhz C.uint
		C.kg_nvmlDeviceGetClockInfo(lib, card, C.KG_NVML_CLOCK_SM, &mhz)
		return uint64(mhz)
	}},
	"of=power": {"the power in mW", 1, 1e7, func(lib *C.kg_library, card C.kg_card) uint64 {
		var milliwatts C.uint
		C.kg_nvmlDeviceGetPowerUsage(lib, card, &milliwatts)
		return uint64(milliwatts)
	}},
}

// findCard returns NVML's handle of a GPU. NVML must have been started.
func (c *caller) findCard(id string) C.kg_card {
	var card C.kg_card
	C.kg_nvmlDeviceGetHandleByUUID(c.lib, c.cString(id), &card)
	return card
}

// openNVML starts NVML for the life of the process, and finds the session's GPU.
func (s *session) openNVML() C.kg_card {
	s.loadNVML()
	C.kg_nvmlInit_v2(s.lib)
	return s.findCard(s.device.Info().ID)
}

func (s *session) queryNVML() probe {
	card := s.openNVML()
	r := readings[s.variant]
	run := func() (value uint64) {
		s.timed(func() { value = r.take(s.lib, card) })
		return value
	}
	return probe{run: run, result: r.name, least: r.least, most: r.most}
}

// launchWhilePolled is launchKernels, while another thread takes readings without a pause.
func (s *session) launchWhilePolled() probe {
	card := s.openNVML()
	available := s.availableReadings(card)
	a := s.newAdder()
	return a.counting(repeats, func() {
		stop := s.startPolling(card, available)
		s.timed(func() { a.add(repeats, 1) })
		s.fail(stop())
	})
}

// availableReadings leaves out those that the device lacks, as a MIG instance does most. It
// fails if none is left.
func (s *session) availableReadings(card C.kg_card) (available []reading) {
	if s.failed() {
		return nil
	}
	var lacking error
	for _, variant := range slices.Sorted(maps.Keys(readings)) {
		readings[variant].take(s.lib, card)
		err := s.takeFailure()
		switch {
		case err == nil:
			available = append(available, readings[variant])
		case errors.Is(err, device.ErrUnsupported):
			lacking = err
		default:
			s.fail(err)
			return nil
		}
	}
	if available == nil {
		s.fail(lacking)
	}
	return available
}

// startPolling returns once another thread has taken the readings for the first time.
func (s *session) startPolling(card C.kg_card, available []reading) (stop func() error) {
	poller := newCaller()
	poller.lib.nvml = s.lib.nvml
	poll := func() {
		for _, r := range available {
			r.take(poller.lib, card)
		}
	}
	var stopped atomic.Bool
	started := make(chan struct{})
	ended := make(chan error)
	go func() {
		poll()
		close(started)
		for !stopped.Load() && !poller.failed() {
			poll()
		}
		ended <- poller.takeFailure()
	}()
	<-started
	return func() error {
		stopped.Store(true)
		return <-ended
	}
}
