//go:build linux && cgo

package bandwidth

/*
#cgo CFLAGS: -O3 -I${SRCDIR}/../../perf/cpu
#cgo kernelgate_wide CFLAGS: -DKG_WIDE -w
#include "streams.h"
*/
import "C"

import (
	"unsafe"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/cpu"
)

func (s spec) onCPU(d cpu.Device) (perf.Kernel, error) {
	a, err := s.allocate(d, int64(d.Threads()))
	if err != nil {
		return perf.Kernel{}, err
	}
	args := &C.bandwidth_args{
		x:      C.uintptr_t(a.x.Addr),
		y:      C.uintptr_t(a.y.Addr),
		z:      C.uintptr_t(a.z.Addr),
		n:      C.int64_t(s.elements()),
		scale:  triadScale,
		bypass: C.bool(s.bytes > kit.BypassFrom(d)),
	}
	tasks := map[string]C.kg_task{
		"axpy":  C.bandwidth_axpy[d.ISA()],
		"copy":  C.bandwidth_copy[d.ISA()],
		"triad": C.bandwidth_triad[d.ISA()],
		"dot":   C.bandwidth_dot[d.ISA()],
	}
	launch := d.Prepare(unsafe.Pointer(tasks[s.op]), unsafe.Pointer(args))
	return perf.Kernel{Launch: launch, Verify: a.verify}, nil
}
