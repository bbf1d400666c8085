//go:build linux && cgo

package nccl

/*
#cgo CFLAGS: -I${SRCDIR}/../../../cpu -I${SRCDIR}/../../measure/rank
#include "calls.h"
*/
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/comm"
	_ "github.com/kernelgate/kernelgate/perf/cpu" // so that an edit to its headers rebuilds this package
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cudadevice"
	"github.com/kernelgate/kernelgate/perf/internal/measure/rank"
)

// A transport is one rank's communicator. It implements rank.Transport.
type transport struct {
	state     *C.kg_nccl
	gpu       *cudadevice.Device
	max       func([]int64) error // goes around NCCL, since a tuning may rule out the collective
	world     comm.World
	tuned     bool // an algorithm, a protocol or a number of channels is forced
	libraries map[string]string

	// These belong to the current case. Release empties them.
	barrierData device.Buffer
	unmaps      []func() error
}

// Join makes a communicator with the other ranks of an agreement. NCCL keeps
// part of a tuning for the life of the process, so a process joins once. A rank
// that could not open its GPU gives its error to a.Agree instead.
func Join(gpu *cudadevice.Device, a *rank.Agreement, w comm.World, tuning comm.Tuning) (rank.Transport, error) {
	t := &transport{
		state: &C.kg_nccl{ranks: C.int(w.Ranks)},
		gpu:   gpu,
		max:   a.Max,
		world: w,
		tuned: tuning != comm.Tuning{},
	}
	everyone := make([]int, w.Ranks)
	for i := range everyone {
		everyone[i] = i
	}
	if err := t.load(tuning); err != nil {
		return t, a.Agree(err) // the other ranks wait for this answer in connect
	}
	return t, t.connect(a, everyone, a.Index)
}

// connect makes a communicator among members, of which this rank is number index. Every
// rank of a calls it at the same time, each with the members of its own group.
func (t *transport) connect(a *rank.Agreement, members []int, index int) error {
	alone := len(members) == 1
	var id C.kg_id
	var err error
	if index == 0 && !alone {
		err = t.call("start", func(unsafe.Pointer) C.kg_enum { return C.kg_new_id(t.state, &id) })
	}
	if err := a.Agree(err); err != nil {
		return err
	}
	if err := shareID(a, members, &id); err != nil {
		return err
	}
	if !alone {
		err = t.call("join the other ranks", func(unsafe.Pointer) C.kg_enum {
			return C.kg_join(t.state, &id, C.int(index))
		})
	}
	if err != nil && !errors.Is(err, device.ErrUnsupported) {
		return fmt.Errorf("%w; %w", err, rank.ErrBroken) // the others may still be waiting inside NCCL
	}
	return a.Agree(err)
}

// shareID gives every member the id of the first one. The others' ids are zero until then.
func shareID(a *rank.Agreement, members []int, id *C.kg_id) error {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(id)), unsafe.Sizeof(*id))
	if len(members) == a.Ranks {
		return a.Merge(bytes)
	}
	ids, err := a.Gather(bytes)
	if err != nil {
		return err
	}
	copy(bytes, ids[members[0]])
	return nil
}

// Split makes a new communicator from scratch, because older versions of NCCL cannot split one.
func (t *transport) Split(a *rank.Agreement, members []int, index int) (rank.Transport, error) {
	group := &transport{
		state: &C.kg_nccl{f: t.state.f, ranks: C.int(len(members))},
		gpu:   t.gpu,
		tuned: t.tuned,
	}
	if err := group.connect(a, members, index); err != nil {
		return nil, err
	}
	if len(members) == 1 {
		return nil, nil
	}
	return group, nil
}

// call runs a function of NCCL's with the GPU's context current, and checks its status.
func (t *transport) call(operation string, do func(stream unsafe.Pointer) C.kg_enum) error {
	return t.gpu.OnStream(func(stream unsafe.Pointer) error {
		return t.check(operation, do(stream))
	})
}

// check turns a status into an error that names the operation and the cause.
func (t *transport) check(operation string, status C.kg_enum) error {
	if status == 0 {
		return nil
	}
	err := fmt.Errorf("%s with NCCL: %s", operation, C.GoString(C.kg_explain(t.state, status)))
	if warning := C.GoString(C.kg_last_warning(t.state)); warning != "" {
		err = fmt.Errorf("%w: %s", err, warning)
	}
	if status == C.KG_ncclUnhandledCudaError {
		return t.addGPUState(err)
	}
	if t.tuned && status == C.KG_ncclInvalidUsage {
		return fmt.Errorf("%w: %w", device.ErrUnsupported, err)
	}
	return err
}

// addGPUState asks the driver whether the GPU has failed or is full, since NCCL has one
// status for every error of CUDA's.
func (t *transport) addGPUState(err error) error {
	free, driverErr := t.gpu.Available()
	if driverErr != nil {
		return fmt.Errorf("%w; %w", err, driverErr)
	}
	const remedy = "if it is out of memory, end the other processes that nvidia-smi lists; else set NCCL_DEBUG=WARN"
	return fmt.Errorf("%w; the GPU has %d MiB free: %s", err, free>>20, remedy)
}

func (t *transport) Do(c *rank.Call) error {
	if c.Kind == rank.Barrier {
		if err := t.replaceBarrier(c); err != nil {
			return err
		}
	}
	return t.call(c.Kind.String(), func(stream unsafe.Pointer) C.kg_enum {
		return C.kg_do(t.state, (*C.kg_call)(unsafe.Pointer(c)), stream)
	})
}

// replaceBarrier turns c into an allreduce of one number, because NCCL has no barrier.
func (t *transport) replaceBarrier(c *rank.Call) error {
	if t.barrierData.Size == 0 {
		data, err := device.Random(t.gpu, device.Float32, 2, 1)
		if err != nil {
			return err
		}
		t.barrierData = data
	}
	const size = 4
	*c = rank.Call{
		Kind:  rank.AllReduce,
		Type:  device.Float32,
		Src:   t.barrierData.Addr,
		Dst:   t.barrierData.Addr + size,
		Count: 1,
		Size:  size,
	}
	return nil
}

func (t *transport) Max(words []int64) error { return t.max(words) }

func (t *transport) Export(b device.Buffer) ([]byte, error) {
	if t.world.Nodes > 1 {
		return nil, fmt.Errorf("%w: the GPUs are on %d nodes", device.ErrUnsupported, t.world.Nodes)
	}
	handle, err := t.gpu.Export(b)
	return handle[:], err
}

func (t *transport) Import(handle []byte, size int64) (device.Buffer, error) {
	b, unmap, err := t.gpu.Import([64]byte(handle), size)
	if err == nil {
		t.unmaps = append(t.unmaps, unmap)
	}
	return b, err
}

func (t *transport) Release() error {
	err := t.gpu.Wait()
	if err == nil {
		err = t.call("communicate", func(unsafe.Pointer) C.kg_enum { return C.kg_health(t.state) })
	}
	errs := []error{err}
	for _, unmap := range t.unmaps {
		errs = append(errs, unmap())
	}
	t.unmaps = nil
	t.barrierData = device.Buffer{}
	return cmp.Or(errs...)
}

func (t *transport) Close() error {
	return t.call("leave the other ranks", func(unsafe.Pointer) C.kg_enum { return C.kg_leave(t.state) })
}

func (t *transport) Libraries() map[string]string { return t.libraries }
