//go:build linux && cgo

package driver

// #include "calls.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
)

// A probe is a case that has been set up.
type probe struct {
	// run makes the calls of one launch, and returns their result. What it leaves for later
	// is freed as soon as it returns.
	run func() uint64
	// The result is what is named here, and is right if it lies from least to most.
	result      string
	least, most uint64
	// noTrial says that Setup need not run the probe to find out whether the driver has its calls.
	noTrial bool
}

// exactly returns a probe that has one right result.
func exactly(result string, want uint64, run func() uint64) probe {
	return probe{run: run, result: result, least: want, most: want}
}

func (p probe) check(got uint64) error {
	switch {
	case got >= p.least && got <= p.most:
		return nil
	case p.least == p.most:
		return fmt.Errorf("%s is %d, not %d", p.result, got, p.least)
	}
	return fmt.Errorf("%s is %d, not between %d and %d", p.result, got, p.least, p.most)
}

// A session is what a probe has to work with in a worker.
type session struct {
	*caller
	spec
	device cuda.Device
}

// probes has, for each op, the function that sets it up.
var probes = map[string]func(*session) probe{
	"init":              (*session).startCUDA,
	"context":           (*session).createContext,
	"nvml-init":         (*session).startNVML,
	"jit":               (*session).compilePTX,
	"module-load":       (*session).loadModule,
	"pointer-attribute": (*session).queryPointer,
	"device-attribute":  (*session).queryDevice,
	"memory-info":       (*session).queryMemory,
	"alloc":             (*session).allocPlain,
	"pool-alloc":        (*session).allocFromPool,
	"virtual-alloc":     (*session).allocVirtual,
	"pinned-alloc":      (*session).allocPinned,
	"host-register":     (*session).registerHost,
	"launch":            (*session).launchKernels,
	"copy":              (*session).copyWord,
	"peer-copy":         (*session).copyToPeer,
	"stream-wait":       (*session).waitForStream,
	"event-wait":        (*session).waitForEvent,
	"graph-capture":     (*session).captureGraph,
	"graph-instantiate": (*session).instantiateGraph,
	"graph-update":      (*session).updateGraph,
	"graph-launch":      (*session).launchGraph,
	"managed-fault":     (*session).moveManaged,
	"managed-prefetch":  (*session).moveManaged,
	"nvml-query":        (*session).queryNVML,
	"polled-launch":     (*session).launchWhilePolled,
}

func (s spec) setup(d device.Device) (perf.Kernel, error) { return perf.OnGPU(s.onGPU)(d) }

func (s spec) onGPU(d cuda.Device) (perf.Kernel, error) {
	in := &session{caller: newCaller(), spec: s, device: d}
	k, err := in.prepare()
	if err != nil {
		return k, errors.Join(err, in.close())
	}
	return k, nil
}

// prepare sets the probe up, and runs it once. Only an error from Setup can skip a case.
func (s *session) prepare() (perf.Kernel, error) {
	var p probe
	err := s.inContext(func() error {
		s.loadCUDA()
		var gpu C.int
		C.kg_cuCtxGetDevice(s.lib, &gpu)
		s.gpu = gpu
		p = probes[s.op](s)
		return s.takeFailure()
	})
	if err == nil && !p.noTrial {
		_, err = s.runOnce(p)
	}
	if err != nil {
		return perf.Kernel{}, err
	}
	return s.kernelOf(p)
}

// runOnce runs a probe on an idle GPU.
func (s *session) runOnce(p probe) (result uint64, err error) {
	err = s.inContext(func() error {
		s.elapsed = 0
		lasting := len(s.cleanups)
		result = p.run()
		return s.unwind(lasting)
	})
	return result, err
}

func (s *session) close() error {
	return s.inContext(func() error { return s.unwind(0) })
}

// inContext calls f on a thread where the GPU's context is current, and waits for the GPU
// before and after that.
func (s *session) inContext(f func() error) error {
	var own error // RunHost would word it as a host function's
	err := s.device.RunHost(func(stream unsafe.Pointer) error {
		s.stream = C.kg_stream(stream)
		own = f()
		return nil
	})
	return cmp.Or(own, err)
}

// kernelOf checks the result of every launch, and Verify returns the first that was wrong.
//
// A launch with the right result also writes a receipt to the device. The harness sees whether
// a late launch still writes its output, and without one it would distrust a driver that has
// made a call ten times faster.
func (s *session) kernelOf(p probe) (perf.Kernel, error) {
	signed := []byte("verified")
	receipt, err := s.device.Alloc(int64(len(signed)))
	if err != nil {
		return perf.Kernel{}, err
	}
	var wrong error
	launch := func() error {
		result, err := s.runOnce(p)
		if err != nil {
			return err
		}
		wrong = cmp.Or(wrong, p.check(result))
		if wrong != nil {
			return nil
		}
		return s.device.Write(receipt, signed)
	}
	verify := func() error {
		found := make([]byte, len(signed))
		if err := cmp.Or(wrong, s.device.Read(found, receipt)); err != nil {
			return err
		}
		if !slices.Equal(found, signed) {
			return errors.New("no launch has given a result")
		}
		return nil
	}
	elapsed := func() time.Duration { return s.elapsed }
	k := perf.Kernel{Launch: launch, Verify: verify, Elapsed: elapsed, Close: s.close}
	return k, s.device.Write(receipt, make([]byte, len(signed)))
}
