//go:build linux && cgo

package optimizer

/*
#cgo CFLAGS: -O3 -I${SRCDIR}/../../perf/cpu
#cgo kernelgate_wide CFLAGS: -DKG_WIDE -w
#include "optimizer.h"
*/
import "C"

import (
	"unsafe"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf/cpu"
)

type cpuEngine struct{ d cpu.Device }

func (e cpuEngine) partialPairs(int64) int64 { return int64(e.d.Threads()) }

// pieceLength makes the pieces about equal, and so short that one stays in the cache from
// its reduction until it has been sent on.
func (cpuEngine) pieceLength(shard int64) int64 {
	const longest = 1 << 16
	pieces := kit.CeilDiv(shard, longest)
	return kit.RoundUp(shard, line*pieces) / pieces
}

func (e cpuEngine) prepare(p pass) (func() error, error) {
	// The pass touches its own g, w, m and v, and each other rank's g and w.
	bytes := p.n * int64(16+8*p.others)
	args := &C.optimizer_args{
		stage:    C.int(p.stage),
		others:   C.int(p.others),
		n:        C.int64_t(p.n),
		g:        C.uintptr_t(p.g.Addr),
		w:        C.uintptr_t(p.w.Addr),
		m:        C.uintptr_t(p.m.Addr),
		v:        C.uintptr_t(p.v.Addr),
		peers:    C.uintptr_t(p.peers.Addr),
		partials: C.uintptr_t(p.partials.Addr),
		norms:    C.uintptr_t(p.norms.Addr),
		scale:    C.float(p.scale),
		half:     C.bool(p.half),
		bypass:   C.bool(bytes > kit.BypassFrom(e.d)),
	}
	launch := e.d.Prepare(unsafe.Pointer(C.optimizer_pass[e.d.ISA()]), unsafe.Pointer(args))
	return func() error {
		args.first = C.float(p.first)
		args.second = C.float(p.second)
		return launch()
	}, nil
}

func (e cpuEngine) prepareBeside(p pass) (fork, join func() error, err error) {
	fork, err = e.prepare(p)
	return fork, nil, err
}

// wait has nothing to do, because a launch on the CPU returns only when it is done.
func (cpuEngine) wait() error { return nil }
