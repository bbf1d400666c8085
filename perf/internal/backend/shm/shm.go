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

// A Group is what its ranks share.
type Group struct {
	state   *C.kg_group
	plan    C.kg_plan
	founded []*Group // by the first rank of each, while the group splits
}

// New returns a group of at least two ranks.
func New(ranks int, isa cpu.ISA, t comm.Tuning) (*Group, error) {
	const usualChannels, mostChannels = 4, 64
	if !slices.Contains([]string{"", "ring", "tree"}, t.Algorithm) || t.Protocol != "" && t.Protocol != "simple" || t.Channels < 0 || t.Channels > mostChannels {
		return nil, fmt.Errorf("%w: shared memory has ring and tree, the simple protocol, and 1 to %d channels", device.ErrUnsupported, mostChannels)
	}
	return newGroup(C.kg_plan{
		ranks: C.int(ranks), isa: C.int(isa), tree: t.Algorithm == "tree", channels: C.int(cmp.Or(t.Channels, usualChannels)), bypass_from: C.int64_t(bypassFrom),
	})
}

func newGroup(plan C.kg_plan) (*Group, error) {
	g := &Group{C.kg_group_new(plan), plan, make([]*Group, plan.ranks)}
	if g.state == nil {
		return nil, fmt.Errorf("seat %d ranks: %w", plan.ranks, device.ErrOutOfMemory)
	}
	return g, nil
}

// Close frees the group, once no rank uses it.
func (g *Group) Close() { C.kg_group_free(g.state) }

// Seat returns a rank's transport. Each rank needs a goroutine of its own.
func (g *Group) Seat(index int) rank.Transport { return seat{group: g, index: C.int(index)} }

type seat struct {
	group *Group
	index C.int
	owner bool // of a group that a split made
}

func (s seat) Do(c *rank.Call) error {
	if bool(s.group.plan.tree) && (c.Kind == rank.AllGather || c.Kind == rank.ReduceScatter) {
		return fmt.Errorf("%w: %v has no tree", device.ErrUnsupported, c.Kind)
	}
	C.kg_group_do(s.group.state, s.index, (*C.kg_call)(unsafe.Pointer(c)))
	return nil
}

func (s seat) Max(words []int64) error {
	mine := slices.Clone(words)
	C.kg_group_max(s.group.state, s.index, (*C.int64_t)(&words[0]), (*C.int64_t)(&mine[0]), C.int64_t(len(words)))
	return nil
}

func (seat) Export(b device.Buffer) ([]byte, error) {
	return binary.LittleEndian.AppendUint64(nil, uint64(b.Addr)), nil
}

func (seat) Import(handle []byte, size int64) (device.Buffer, error) {
	return device.Buffer{Addr: uintptr(binary.LittleEndian.Uint64(handle)), Size: size}, nil
}

func (s seat) Split(a *rank.Agreement, members []int, index int) (_ rank.Transport, err error) {
	plan, founded := s.group.plan, &s.group.founded[members[0]]
	if plan.ranks = C.int(len(members)); index == 0 && len(members) > 1 {
		*founded, err = newGroup(plan)
	}
	if err := a.Settle(err); err != nil || len(members) == 1 {
		return nil, err
	}
	return seat{*founded, C.int(index), index == 0}, nil
}

func (s seat) Close() error {
	if s.owner {
		s.group.Close()
	}
	return nil
}

func (seat) Release() error               { return nil }
func (seat) Libraries() map[string]string { return nil }
