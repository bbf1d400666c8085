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
	"os"
	"sync/atomic"
	"unsafe"

	_ "github.com/kernelgate/kernelgate/perf/cpu" // so that an edit to its headers rebuilds this package
	"github.com/kernelgate/kernelgate/perf/dl"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cpudevice"
)

// Libraries has the file names of each ABI. Intel's and Cray's MPI have MPICH's.
var Libraries = map[string][]string{
	"openmpi": {"libmpi.so.40"},
	"mpich":   {"libmpich.so.12", "libmpi.so.12"},
}

// A World is an initialised MPI library. A process has at most one in its life. Any goroutine
// may Send, and one at a time may Receive, while another uses the World as a rank.Transport.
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
	setDefault("UCX_ERROR_SIGNALS", "")
	setDefault("UCX_DEBUG_SIGNO", "0")

	var notFound []error
	for _, abi := range abis {
		library, err := dl.Open(Libraries[abi]...)
		if errors.Is(err, dl.ErrNotFound) {
			notFound = append(notFound, err)
			continue
		}
		if err != nil {
			return nil, err
		}
		return start(library, abi == "mpich")
	}
	return nil, errors.Join(notFound...)
}

// setDefault sets an environment variable, unless the user has.
func setDefault(name, value string) {
	if _, set := os.LookupEnv(name); !set {
		_ = os.Setenv(name, value) // the name is valid
	}
}

func start(library *dl.Library, mpich bool) (*World, error) {
	w := &World{state: &C.kg_mpi{}, path: library.Path, calls: new(atomic.Int64)}
	if err := dl.Bind(library, &w.state.f, C.KG_MPI_NAMES); err != nil {
		return nil, err
	}
	if mpich {
		w.state.mpich = 1 // its handles are constants, which kg_mpi_start fills in
	} else {
		if err := dl.Bind(library, &w.state.h, C.KG_OPEN_MPI_SYMBOLS); err != nil {
			return nil, err
		}
	}
	if status := C.kg_mpi_start(w.state, C.int(cpudevice.BestISA())); status != 0 {
		return nil, fmt.Errorf("start %s: MPI error %d", w.path, status)
	}
	if w.state.threads_allowed == 0 {
		return nil, fmt.Errorf("%s lacks MPI_THREAD_MULTIPLE, which the watchdog needs", w.path)
	}
	started = w
	return w, nil
}

// Rank is this process's number in the world.
func (w *World) Rank() int { return int(w.state.rank) }

// Size is the number of ranks.
func (w *World) Size() int { return int(w.state.size) }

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
	status := C.kg_mpi_send(w.state, C.int(to), unsafe.Pointer(&message[0]), C.int(len(message)))
	return w.check("send a message", status)
}

// Receive returns the next message, or nil at once if there is none.
func (w *World) Receive() (from int, message []byte, err error) {
	var source, bytes C.int
	status := C.kg_mpi_peek(w.state, &source, &bytes)
	if err := w.check("look for a message", status); err != nil {
		return 0, nil, err
	}
	if source < 0 {
		return 0, nil, nil
	}
	message = make([]byte, bytes)
	status = C.kg_mpi_receive(w.state, source, unsafe.Pointer(&message[0]), bytes)
	return int(source), message, w.check("receive a message", status)
}
