//go:build linux && cgo

package mpi

// #include "mpi.h"
import "C"

import (
	"fmt"
	"math"
	"strings"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/measure/rank"
)

// Calls counts the collectives that this rank has begun, so that a poller can stay out of their way.
func (w *World) Calls() int64 { return w.calls.Load() }

// CheckTuning refuses any tuning but the zero value.
func CheckTuning(t comm.Tuning) error {
	if t != (comm.Tuning{}) {
		return fmt.Errorf("%w: MPI chooses its own algorithms", device.ErrUnsupported)
	}
	return nil
}

// Do implements rank.Transport.
func (w *World) Do(c *rank.Call) error {
	parts := int64(1)
	if c.Kind == rank.ReduceScatter { // the libraries add the counts up in an int
		parts = int64(w.Size())
	}
	if c.Count > math.MaxInt32/parts {
		return fmt.Errorf("%w: MPI counts to %d", device.ErrUnsupported, math.MaxInt32)
	}
	w.calls.Add(1)
	return w.check(c.Kind.String(), C.kg_mpi_do(w.state, (*C.kg_call)(unsafe.Pointer(c))))
}

// Max implements rank.Transport.
func (w *World) Max(words []int64) error {
	w.calls.Add(1)
	return w.check("agree", C.kg_mpi_max(w.state, (*C.int64_t)(&words[0]), C.int(len(words))))
}

// Split implements rank.Transport.
func (w *World) Split(_ *rank.Agreement, members []int, _ int) (rank.Transport, error) {
	state := *w.state
	group := subgroup{&World{state: &state, path: w.path, calls: w.calls}}
	colour := C.int(members[0])
	if err := w.check("split the ranks", C.kg_mpi_split(group.state, colour)); err != nil {
		return nil, fmt.Errorf("%w; %w", err, rank.ErrBroken)
	}
	if len(members) == 1 {
		return nil, group.Close()
	}
	return group, nil
}

// A subgroup is a communicator from Split. Unlike the World's own, it is freed by Close.
type subgroup struct{ *World }

func (g subgroup) Close() error { return g.check("leave a group", C.kg_mpi_leave(g.state)) }

var errNoSharedMemory = fmt.Errorf("%w: MPI's ranks do not share memory", device.ErrUnsupported)

// Export implements rank.Transport.
func (*World) Export(device.Buffer) ([]byte, error) { return nil, errNoSharedMemory }

// Import implements rank.Transport.
func (*World) Import([]byte, int64) (device.Buffer, error) { return device.Buffer{}, errNoSharedMemory }

// Release implements rank.Transport.
func (*World) Release() error { return nil }

// Close implements rank.Transport. MPI stays started.
func (*World) Close() error { return nil }

// Libraries implements rank.Transport.
func (w *World) Libraries() map[string]string {
	// MPICH begins "MPICH Version:\t4.0.2\n", and Open MPI "Open MPI v4.1.4, package: ...".
	version := C.GoString(&w.state.version[0])
	version, _, _ = strings.Cut(version, "\n")
	version, _, _ = strings.Cut(version, ",")
	version = strings.Replace(version, "Version:", "", 1)
	return map[string]string{
		"mpi":      strings.Join(strings.Fields(version), " "),
		"mpi-path": w.path,
	}
}
