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
	"os"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/comm"
	_ "github.com/kernelgate/kernelgate/perf/cpu" // so that an edit to its headers rebuilds this package
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/dl"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cudadevice"
	"github.com/kernelgate/kernelgate/perf/internal/measure/rank"
	"github.com/kernelgate/kernelgate/perf/internal/text/envvar"
)

// Library is NCCL's file name.
const Library = "libnccl.so.2"

type transport struct {
	state     *C.kg_nccl
	card      *cudadevice.Device
	max       func([]int64) error
	world     comm.World
	forced    bool
	libraries map[string]string
	token     device.Buffer // what a barrier reduces
	unmaps    []func() error
}

// Join makes a communicator with the other ranks of an agreement. NCCL keeps
// part of a tuning for the life of the process, so a process joins once. A rank
// that could not open its GPU gives its error to a.Agree instead.
func Join(card *cudadevice.Device, a *rank.Agreement, w comm.World, tuning comm.Tuning) (rank.Transport, error) {
	t := &transport{state: &C.kg_nccl{ranks: C.int(w.Ranks)}, card: card, max: a.Max, world: w, forced: tuning != comm.Tuning{}}
	everyone := make([]int, w.Ranks)
	for i := range everyone {
		everyone[i] = i
	}
	return t, t.connect(a, everyone, a.Index, t.load(tuning))
}

// connect is called on every rank of a. It makes a communicator among members,
// unless a rank has had an error.
func (t *transport) connect(a *rank.Agreement, members []int, index int, err error) error {
	var id C.kg_id
	if err == nil && index == 0 && len(members) > 1 {
		err = t.call("start", func(unsafe.Pointer) C.kg_enum { return C.kg_new_id(t.state, &id) })
	}
	if err := a.Agree(err); err != nil {
		return err
	}
	mine := unsafe.Slice((*byte)(unsafe.Pointer(&id)), unsafe.Sizeof(id))
	if len(members) == a.Ranks {
		err = a.Merge(mine)
	} else {
		var ids [][]byte
		ids, err = a.Gather(mine)
		copy(mine, ids[members[0]])
	}
	if err != nil {
		return err
	}
	if len(members) > 1 {
		err = t.call("join the other ranks", func(unsafe.Pointer) C.kg_enum { return C.kg_join(t.state, &id, C.int(index)) })
	}
	if err != nil && !errors.Is(err, device.ErrUnsupported) {
		return fmt.Errorf("%w; %w", err, rank.ErrBroken)
	}
	return a.Agree(err)
}

// Split makes a communicator anew, which any version of NCCL can.
func (t *transport) Split(a *rank.Agreement, members []int, index int) (rank.Transport, error) {
	part := &transport{state: &C.kg_nccl{f: t.state.f, ranks: C.int(len(members))}, card: t.card, forced: t.forced}
	if err := part.connect(a, members, index, nil); err != nil || len(members) == 1 {
		return nil, err
	}
	return part, nil
}

func (t *transport) load(tuning comm.Tuning) error {
	settings := slices.DeleteFunc(os.Environ(), func(v string) bool { return !strings.HasPrefix(v, "NCCL_") })
	slices.Sort(settings)
	for i, setting := range settings {
		settings[i] = envvar.Record(setting)
	}
	forced := map[string]string{"NCCL_ALGO": strings.ReplaceAll(tuning.Algorithm, "_", ""), "NCCL_PROTO": tuning.Protocol}
	forced["NCCL_COMM_BLOCKING"] = "1" // with 0 a call returns before its work is on the stream
	// NVLS heeds only the last three.
	for _, limit := range []string{"MIN_NCHANNELS", "MAX_NCHANNELS", "MIN_CTAS", "MAX_CTAS", "NVLS_NCHANNELS"} {
		if tuning.Channels > 0 {
			forced["NCCL_"+limit] = strconv.Itoa(tuning.Channels)
		}
	}
	if t.forced {
		forced["NCCL_TUNER_PLUGIN"] = "none" // or the rules in use would steer their own review
	}
	for name, value := range forced {
		if value == "" {
			continue
		}
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	library, err := dl.Open(Library)
	if errors.Is(err, dl.ErrNotFound) {
		return fmt.Errorf("%w: %w", device.ErrUnsupported, err)
	}
	if err == nil {
		err = dl.Bind(library, &t.state.f, C.KG_NCCL_NAMES)
	}
	if err != nil {
		return err
	}
	var v C.int
	err = t.call("read the version", func(unsafe.Pointer) C.kg_enum { return C.kg_version(t.state, &v) })
	t.libraries = map[string]string{
		"nccl": fmt.Sprintf("%d.%d.%d", v/10000, v/100%100, v%100), "nccl-path": library.Path, envvar.NCCLKey: "none",
	}
	if len(settings) > 0 {
		t.libraries[envvar.NCCLKey] = strings.Join(settings, " ")
	}
	if err == nil && t.forced && v < 22400 {
		return fmt.Errorf("%w: NCCL %s uses a ring, without a word, where it cannot do as forced; that takes 2.24", device.ErrUnsupported, t.libraries["nccl"])
	}
	return err
}

// call makes the GPU current for a call, and explains its status.
func (t *transport) call(operation string, do func(stream unsafe.Pointer) C.kg_enum) error {
	return t.card.OnStream(func(stream unsafe.Pointer) error {
		status := do(stream)
		if status == 0 {
			return nil
		}
		err := fmt.Errorf("%s with NCCL: %s", operation, C.GoString(C.kg_explain(t.state, status)))
		if warning := C.GoString(C.kg_last_warning(t.state)); warning != "" {
			err = fmt.Errorf("%w: %s", err, warning)
		}
		if status == C.KG_ncclUnhandledCudaError {
			return t.blameGPU(err)
		}
		if t.forced && status == C.KG_ncclInvalidUsage {
			err = fmt.Errorf("%w: %w", device.ErrUnsupported, err)
		}
		return err
	})
}

// blameGPU adds the driver's account to an error of CUDA's, which NCCL does not tell apart.
func (t *transport) blameGPU(err error) error {
	free, failed := t.card.Available()
	if failed != nil {
		return fmt.Errorf("%w; %w", err, failed)
	}
	return fmt.Errorf("%w; the GPU has %d MiB free: if it is out of memory, end the other processes that nvidia-smi lists; else set NCCL_DEBUG=WARN", err, free>>20)
}

func (t *transport) Do(c *rank.Call) (err error) {
	if c.Kind == rank.Barrier {
		if t.token.Size == 0 {
			if t.token, err = device.Random(t.card, device.Float32, 2, 1); err != nil {
				return err
			}
		}
		*c = rank.Call{Kind: rank.AllReduce, Type: device.Float32, Src: t.token.Addr, Dst: t.token.Addr + 4, Count: 1, Size: 4}
	}
	return t.call(c.Kind.String(), func(stream unsafe.Pointer) C.kg_enum {
		return C.kg_do(t.state, (*C.kg_call)(unsafe.Pointer(c)), stream)
	})
}

func (t *transport) Max(words []int64) error { return t.max(words) }

func (t *transport) Export(b device.Buffer) ([]byte, error) {
	if t.world.Nodes > 1 {
		return nil, fmt.Errorf("%w: the GPUs are on %d nodes", device.ErrUnsupported, t.world.Nodes)
	}
	handle, err := t.card.Export(b)
	return handle[:], err
}

func (t *transport) Import(handle []byte, size int64) (device.Buffer, error) {
	b, unmap, err := t.card.Import([64]byte(handle), size)
	if err == nil {
		t.unmaps = append(t.unmaps, unmap)
	}
	return b, err
}

func (t *transport) Release() error {
	err := t.card.Wait()
	if err == nil {
		err = t.call("communicate", func(unsafe.Pointer) C.kg_enum { return C.kg_health(t.state) })
	}
	for _, unmap := range t.unmaps {
		err = cmp.Or(err, unmap())
	}
	t.unmaps, t.token = nil, device.Buffer{}
	return err
}

func (t *transport) Close() error {
	return t.call("leave the other ranks", func(unsafe.Pointer) C.kg_enum { return C.kg_leave(t.state) })
}

func (t *transport) Libraries() map[string]string { return t.libraries }
