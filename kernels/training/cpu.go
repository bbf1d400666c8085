//go:build linux && cgo

package training

/*
#cgo CFLAGS: -O3 -I${SRCDIR}/../../perf/cpu
#cgo kernelgate_wide CFLAGS: -DKG_WIDE -w
#include "training.h"
*/
import "C"

import (
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/cpu"
)

func onCPU(d cpu.Device) (engine, error) {
	task := unsafe.Pointer(C.training_pass[d.ISA()])
	return func(p pass) (func() error, error) {
		args := &C.training_args{
			op:      C.int(p.op),
			out:     C.uintptr_t(p.out.Addr),
			x:       C.uintptr_t(p.x.Addr),
			y:       C.uintptr_t(p.y.Addr),
			rows:    C.int64_t(p.rows),
			columns: C.int64_t(p.columns),
			stride:  C.int64_t(p.stride),
			scale:   C.float(p.scale),
		}
		return d.Prepare(task, unsafe.Pointer(args)), nil
	}, nil
}
