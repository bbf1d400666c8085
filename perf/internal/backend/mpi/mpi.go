//go:build linux && cgo

package mpi

/*
#cgo CFLAGS: -O3 -I${SRCDIR}/../../../cpu -I${SRCDIR}/../../measure/rank
#cgo kernelgate_wide CFLAGS: -DKG_WIDE -w
#include "mpi.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/comm"
	_ "github.com/kernelgate/kernelgate/perf/cpu" // so that an edit to its headers rebuilds this package
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/dl"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cpudevice"
	"github.com/kernelgate/kernelgate/perf/internal/measure/rank"
)

// Libraries has the file names of each ABI. Intel's and Cray's MPI have MPICH's.
var Libraries = map[string][]string{
	"openmpi": {"libmpi.so.40"},
	"mpich":   {"libmpich.so.12", "libmpi.so.12"},
}

// A World is MPI, started. A process has at most one in its life. Any goroutine
// may Send, and one at a time may Receive, while another uses the Transport.
type World struct {
	state *C.kg_mpi
	path  string
	calls *atomic.Int64
}

var started *World

// Started returns this process's World, or nil.
func Started() *World { return started }

// Start loads the first of the ABIs that is installed, and initialises it. The
// same thread has to call Finalize.
func Start(abis ...string) (*World, error) {
	// UCX would otherwise take over signals that Go's runtime needs.
	for name, value := range map[string]string{"UCX_ERROR_SIGNALS": "", "UCX_DEBUG_SIGNO": "0"} {
		if _, set := os.LookupEnv(name); !set {
			_ = os.Setenv(name, value) // the name is valid
		}
	}
	var absent error
	for _, abi := range abis {
		library, err := dl.Open(Libraries[abi]...)
		if errors.Is(err, dl.ErrNotFound) {
			absent = errors.Join(absent, err)
			continue
		}
		if err != nil {
			return nil, err
		}
		return start(library, abi == "mpich")
	}
	return nil, absent
}

func start(library *dl.Library, mpich bool) (*World, error) {
	w := &World{state: &C.kg_mpi{}, path: library.Path, calls: new(atomic.Int64)}
	err := dl.Bind(library, &w.state.f, C.KG_MPI_NAMES)
	if mpich {
		w.state.mpich = 1
	} else if err == nil {
		err = dl.Bind(library, &w.state.h, C.KG_OPEN_MPI_SYMBOLS)
	}
	if err != nil {
		return nil, err
	}
	isas := cpudevice.ISAs()
	if status := C.kg_mpi_start(w.state, C.int(isas[len(isas)-1])); status != 0 {
		return nil, fmt.Errorf("start %s: MPI error %d", w.path, status)
	}
	if w.state.threads_allowed == 0 {
		return nil, fmt.Errorf("%s lacks MPI_THREAD_MULTIPLE, which the watchdog needs", w.path)
	}
	started = w
	return w, nil
}

// Rank is this process's.
func (w *World) Rank() int { return int(w.state.rank) }

// Size is the number of ranks.
func (w *World) Size() int { return int(w.state.size) }

// Libraries implements rank.Transport.
func (w *World) Libraries() map[string]string {
	version, _, _ := strings.Cut(C.GoString(&w.state.version[0]), "\n")
	version, _, _ = strings.Cut(version, ",")
	return map[string]string{"mpi": strings.Join(strings.Fields(strings.Replace(version, "Version:", "", 1)), " "), "mpi-path": w.path}
}

func (w *World) check(operation string, status C.int) error {
	if status == 0 {
		return nil
	}
	var text [1024]C.char
	C.kg_mpi_explain(w.state, status, &text[0])
	return fmt.Errorf("%s with MPI: %s", operation, C.GoString(&text[0]))
}

// Finalize waits for the other ranks to call it.
func (w *World) Finalize() error { return w.check("finish", C.kg_mpi_finalize(w.state)) }

// Abort has the launcher end every rank, and exit with code.
func (w *World) Abort(code int) { C.kg_mpi_abort(w.state, C.int(code)) }

// Send delivers a message, which is not empty. It may wait for the receiver.
func (w *World) Send(to int, message []byte) error {
	return w.check("send a message", C.kg_mpi_send(w.state, C.int(to), unsafe.Pointer(&message[0]), C.int(len(message))))
}

// Receive returns the next message, or nil at once if there is none.
func (w *World) Receive() (from int, message []byte, err error) {
	var source, bytes C.int
	if err := w.check("look for a message", C.kg_mpi_peek(w.state, &source, &bytes)); err != nil || source < 0 {
		return 0, nil, err
	}
	message = make([]byte, bytes)
	return int(source), message, w.check("receive a message", C.kg_mpi_receive(w.state, source, unsafe.Pointer(&message[0]), bytes))
}

// Calls counts those that the transport has begun.
func (w *World) Calls() int64 { return w.calls.Load() }

// Follow refuses any tuning.
func Follow(t comm.Tuning) error {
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
	p := part{&World{&state, w.path, w.calls}}
	if err := w.check("split the ranks", C.kg_mpi_split(p.state, C.int(members[0]))); err != nil {
		return nil, fmt.Errorf("%w; %w", err, rank.ErrBroken)
	}
	if len(members) == 1 {
		return nil, p.Close()
	}
	return p, nil
}

type part struct{ *World }

func (p part) Close() error { return p.check("leave a group", C.kg_mpi_leave(p.state)) }

var errPrivate = fmt.Errorf("%w: MPI's ranks do not share memory", device.ErrUnsupported)

// Export implements rank.Transport.
func (*World) Export(device.Buffer) ([]byte, error) { return nil, errPrivate }

// Import implements rank.Transport.
func (*World) Import([]byte, int64) (device.Buffer, error) { return device.Buffer{}, errPrivate }

// Release implements rank.Transport.
func (*World) Release() error { return nil }

// Close implements rank.Transport. MPI stays started.
func (*World) Close() error { return nil }
