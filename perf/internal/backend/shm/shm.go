//go:build linux && cgo

package shm

/*
#cgo CFLAGS: -O3 -I${SRCDIR}/../../../cpu -I${SRCDIR}/../../measure/rank
#cgo kernelgate_wide CFLAGS: -DKG_WIDE -w
#include "shm.h"
*/
import "C"

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/cpu"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/measure/rank"
)

// bypassFrom is the size of a result from which it is stored past the cache.
var bypassFrom int64 = 8 << 20

// A Group is the state that its ranks share.
type Group struct {
	state *C.kg_group
	plan  C.kg_plan
	// During a split, the first rank of each new group leaves it here, at its own index,
	// for the other members.
	subgroups []*Group
}

const (
	defaultChannels = 4
	mostChannels    = 64
)

// New returns a group of at least two ranks.
func New(ranks int, isa cpu.ISA, t comm.Tuning) (*Group, error) {
	if !supports(t) {
		return nil, fmt.Errorf("%w: shared memory has ring and tree, the simple protocol, and 1 to %d channels",
			device.ErrUnsupported, mostChannels)
	}
	return newGroup(C.kg_plan{
		ranks:       C.int(ranks),
		isa:         C.int(isa),
		tree:        t.Algorithm == "tree",
		channels:    C.int(cmp.Or(t.Channels, defaultChannels)),
		bypass_from: C.int64_t(bypassFrom),
	})
}

func supports(t comm.Tuning) bool {
	return slices.Contains([]string{"", "ring", "tree"}, t.Algorithm) &&
		slices.Contains([]string{"", "simple"}, t.Protocol) &&
		t.Channels >= 0 && t.Channels <= mostChannels
}

func newGroup(plan C.kg_plan) (*Group, error) {
	state := C.kg_group_new(plan)
	if state == nil {
		return nil, fmt.Errorf("make room for %d ranks: %w", plan.ranks, device.ErrOutOfMemory)
	}
	return &Group{state: state, plan: plan, subgroups: make([]*Group, plan.ranks)}, nil
}

// Close frees the group, once no rank uses it.
func (g *Group) Close() { C.kg_group_free(g.state) }

// Transport returns one rank's end of the group. Each rank needs a goroutine of its own.
func (g *Group) Transport(index int) rank.Transport {
	return transport{group: g, index: C.int(index)}
}

type transport struct {
	group     *Group
	index     C.int
	ownsGroup bool // this rank made the group in a split, and so frees it
}

func (t transport) Do(c *rank.Call) error {
	if bool(t.group.plan.tree) && (c.Kind == rank.AllGather || c.Kind == rank.ReduceScatter) {
		return fmt.Errorf("%w: %v has no tree", device.ErrUnsupported, c.Kind)
	}
	C.kg_group_do(t.group.state, t.index, (*C.kg_call)(unsafe.Pointer(c)))
	return nil
}

func (t transport) Max(words []int64) error {
	mine := slices.Clone(words) // the other ranks read this while words changes
	C.kg_group_max(t.group.state, t.index, (*C.int64_t)(&words[0]), (*C.int64_t)(&mine[0]), C.int64_t(len(words)))
	return nil
}

// Export returns the buffer's address, which is valid on every rank.
func (transport) Export(b device.Buffer) ([]byte, error) {
	return binary.LittleEndian.AppendUint64(nil, uint64(b.Addr)), nil
}

func (transport) Import(handle []byte, size int64) (device.Buffer, error) {
	return device.Buffer{Addr: uintptr(binary.LittleEndian.Uint64(handle)), Size: size}, nil
}

func (t transport) Split(a *rank.Agreement, members []int, index int) (rank.Transport, error) {
	alone := len(members) == 1
	first := members[0]
	var err error
	if index == 0 && !alone {
		plan := t.group.plan
		plan.ranks = C.int(len(members))
		t.group.subgroups[first], err = newGroup(plan)
	}
	// Settle also makes the other members wait until the first has made the group.
	if err := a.Settle(err); err != nil {
		return nil, err
	}
	if alone {
		return nil, nil
	}
	return transport{group: t.group.subgroups[first], index: C.int(index), ownsGroup: index == 0}, nil
}

func (t transport) Close() error {
	if t.ownsGroup {
		t.group.Close()
	}
	return nil
}

func (transport) Release() error               { return nil }
func (transport) Libraries() map[string]string { return nil }
