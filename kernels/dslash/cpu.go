//go:build linux && cgo

package dslash

/*
#cgo CFLAGS: -O3 -I${SRCDIR}/../../perf/cpu
#cgo asan CFLAGS: -Og
#cgo kernelgate_wide CFLAGS: -DKG_WIDE -w
#include "dslash.h"
*/
import "C"

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf/cpu"
	"github.com/kernelgate/kernelgate/perf/device"
)

func (s spec) onCPU(d cpu.Device) (*problem, error) {
	// A lattice that has no room for the lanes of AVX-512 uses AVX2.
	isa := d.ISA()
	if _, got := shiftsOf(s.extent, s.laneBitsOf(isa)); got < s.laneBitsOf(isa) {
		isa--
	}
	p := &problem{
		spec:   s,
		layout: newLayout(s.extent, s.laneBitsOf(isa), s.cacheBlock()),
		planes: C.DSLASH_PLANES,
	}
	p.fields = array{reals: s.fieldReals(), width: p.lanes(), pack: 1}
	p.links = array{reals: s.linkReals() / p.planes, width: p.lanes(), pack: 1}

	tasks := kit.ByPrecision(dtypes[s.dtype], C.dslash_staggered32, C.dslash_staggered64)
	if s.isWilson() {
		tasks = kit.ByPrecision(dtypes[s.dtype], C.dslash_wilson32, C.dslash_wilson64)
	}
	p.prepare = func(in, links, out device.Buffer) (func() error, error) {
		neighbours, err := p.storeNeighbours(d)
		if err != nil {
			return nil, err
		}
		args := &C.dslash_args{
			in:         C.uintptr_t(in.Addr),
			out:        C.uintptr_t(out.Addr),
			links:      C.uintptr_t(links.Addr),
			neighbours: C.uintptr_t(neighbours.Addr),
			cells:      C.int64_t(p.cells()),
			plane:      C.int64_t(links.Size / C.DSLASH_PLANES),
			tops:       C.uint32_t(p.tops()),
			slices:     C.int(s.ls),
			hops:       C.int(operators[s.op].hops),
			bypass:     C.bool(in.Size+links.Size+out.Size > kit.BypassFrom(d)),
		}
		return d.Prepare(unsafe.Pointer(tasks[isa]), unsafe.Pointer(args)), nil
	}
	return p, nil
}

// laneBitsOf is the base-2 logarithm of the number of reals in an instruction set's vector.
func (s spec) laneBitsOf(isa cpu.ISA) int {
	vectorBytes := int64(16) << isa
	lanes := vectorBytes / dtypes[s.dtype].Size()
	return bits.Len(uint(lanes)) - 1
}

// cacheBlock is the most that a block may span in x, y and z. The block's inputs at three
// values of t then stay in the cache, while links and outputs stream by.
func (s spec) cacheBlock() site {
	if s.ls > 1 {
		return site{16, 8, 8}
	}
	return site{16, 16, 16}
}

// storeNeighbours writes the kernels' table of neighbours. For each even cell and hop, it
// has the cell and the lane that hold the neighbour of the site in lane 0.
func (p *problem) storeNeighbours(d device.Device) (device.Buffer, error) {
	const pieceCells = 1024
	hops := operators[p.op].hops
	cellBytes := 4 * hops
	table, err := d.Alloc(int64(cellBytes * p.cells()))
	if err != nil {
		return table, err
	}
	compute := func(number int64, pieces [][]byte) {
		bytes := pieces[0]
		for i := range len(bytes) / cellBytes {
			x := p.evenSite(int(number)*pieceCells+i, 0)
			for h := range hops {
				mu, distance := hop(h)
				cell, lane := p.locate(p.move(x, mu, distance))
				binary.LittleEndian.PutUint32(bytes[i*cellBytes+4*h:], uint32(cell*p.lanes()+lane))
			}
		}
	}
	return table, writeInPieces(d, []device.Buffer{table}, int64(cellBytes*pieceCells), compute)
}
