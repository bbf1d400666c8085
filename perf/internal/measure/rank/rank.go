// Package rank is what the transports have in common. It turns a Transport into a
// comm.Comm that checks its arguments, and it lets the ranks agree on failures and
// on times.
package rank

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
)

// A Rank implements comm.Comm.
type Rank struct {
	Agreement
	transport Transport
	call      Call        // kept here, so that a launch allocates nothing
	groups    []Transport // from Split, until Release
}

// New returns rank number index of size. The rank adds one to progress each time that it starts
// or ends a call. After a hang, the rank that holds the others up therefore has the lowest count.
func New(t Transport, index, size int, progress *atomic.Int64) *Rank {
	return &Rank{
		Agreement: Agreement{Index: index, Ranks: size, Max: t.Max, Progress: progress},
		transport: t,
	}
}

// Rank implements comm.Comm.
func (r *Rank) Rank() int { return r.Index }

// Size implements comm.Comm.
func (r *Rank) Size() int { return r.Ranks }

// AllReduce implements comm.Comm.
func (r *Rank) AllReduce(t device.Type, dst, src device.Buffer) error {
	return r.do(AllReduce, t, dst, src, 0, 0)
}

// Reduce implements comm.Comm.
func (r *Rank) Reduce(t device.Type, dst, src device.Buffer, root int) error {
	return r.do(Reduce, t, dst, src, 0, root)
}

// ReduceScatter implements comm.Comm.
func (r *Rank) ReduceScatter(t device.Type, dst, src device.Buffer) error {
	return r.do(ReduceScatter, t, dst, src, 0, 0)
}

// Broadcast implements comm.Comm.
func (r *Rank) Broadcast(t device.Type, dst, src device.Buffer, root int) error {
	return r.do(Broadcast, t, dst, src, 0, root)
}

// AllGather implements comm.Comm.
func (r *Rank) AllGather(t device.Type, dst, src device.Buffer) error {
	return r.do(AllGather, t, dst, src, 0, 0)
}

// AllToAll implements comm.Comm.
func (r *Rank) AllToAll(t device.Type, dst, src device.Buffer) error {
	return r.do(AllToAll, t, dst, src, 0, 0)
}

// SendRecv implements comm.Comm.
func (r *Rank) SendRecv(t device.Type, dst, src device.Buffer, to, from int) error {
	return r.do(SendRecv, t, dst, src, to, from)
}

// Barrier implements comm.Comm.
func (r *Rank) Barrier() error { return r.carry(Call{Kind: Barrier, Type: device.Float32}) }

// Exchange implements comm.Comm.
func (r *Rank) Exchange(t device.Type, dst, src device.Buffer, peer int) error {
	size := max(dst.Size, src.Size)
	switch {
	case peer < 0 || peer >= r.Ranks || peer == r.Index:
		return fmt.Errorf("%v: the peer is another of the ranks 0 to %d", Exchange, r.Ranks-1)
	case dst.Size == 0:
		dst = device.Buffer{Size: size}
	case src.Size == 0:
		src = device.Buffer{Size: size}
	}
	return r.do(Exchange, t, dst, src, peer, peer)
}

// do checks a collective's arguments, and carries it out.
func (r *Rank) do(kind Kind, t device.Type, dst, src device.Buffer, to, from int) error {
	if t != device.Float16 && t != device.Float32 && t != device.Float64 {
		return fmt.Errorf("%v: the type must be float16, float32 or float64", kind)
	}

	// In some collectives a buffer has one part for each rank. Otherwise it is a single part.
	dstParts := int64(1)
	if kind == AllGather || kind == AllToAll {
		dstParts = int64(r.Ranks)
	}
	srcParts := int64(1)
	if kind == ReduceScatter || kind == AllToAll {
		srcParts = int64(r.Ranks)
	}
	count := src.Size / t.Size() / srcParts
	partBytes := count * t.Size()
	if count < 1 || src.Size != srcParts*partBytes || dst.Size != dstParts*partBytes {
		return fmt.Errorf("%v: %d bytes from %d are not %d and %d equal parts of whole elements",
			kind, dst.Size, src.Size, dstParts, srcParts)
	}

	ownPart := dst.Addr + uintptr(int64(r.Index)*partBytes)
	inPlace := (kind == AllReduce && dst == src) || (kind == AllGather && src.Addr == ownPart)
	if !inPlace && overlap(dst, src) {
		return fmt.Errorf("%v: the buffers overlap", kind)
	}
	if min(to, from) < 0 || max(to, from) >= r.Ranks {
		return fmt.Errorf("%v: the ranks are 0 to %d", kind, r.Ranks-1)
	}
	return r.carry(Call{
		Kind:  kind,
		Type:  t,
		Dst:   dst.Addr,
		Src:   src.Addr,
		Count: count,
		Size:  t.Size(),
		From:  int64(from),
		To:    int64(to),
	})
}

// overlap reports whether two buffers share a byte. One at address 0 has been left out of an Exchange.
func overlap(a, b device.Buffer) bool {
	if a.Addr == 0 || b.Addr == 0 {
		return false
	}
	return a.Addr < b.Addr+uintptr(b.Size) && b.Addr < a.Addr+uintptr(a.Size)
}

// carry passes a call to the transport, and counts its progress.
func (r *Rank) carry(c Call) error {
	r.Progress.Add(1)
	defer r.Progress.Add(1)
	r.call = c
	return r.transport.Do(&r.call)
}

// Share implements comm.Comm.
func (r *Rank) Share(b device.Buffer) ([]device.Buffer, error) {
	handle, err := r.transport.Export(b)
	if err := r.Settle(err); err != nil {
		return nil, err
	}
	handles, err := r.Gather(handle)
	if err != nil {
		return nil, err
	}
	shared := make([]device.Buffer, r.Ranks)
	for i, handle := range handles {
		if i == r.Index {
			shared[i] = b
			continue
		}
		shared[i], err = r.transport.Import(handle, b.Size)
		if err != nil {
			break
		}
	}
	return shared, r.Settle(err)
}

// Split implements comm.Comm.
func (r *Rank) Split(colour int) (comm.Group, error) {
	mine := binary.LittleEndian.AppendUint64(nil, uint64(colour))
	colours, err := r.Gather(mine)
	if err != nil {
		return nil, err
	}
	var members []int
	distinct := map[string]bool{}
	for i, theirs := range colours {
		distinct[string(theirs)] = true
		if bytes.Equal(theirs, mine) {
			members = append(members, i)
		}
	}
	switch len(distinct) {
	case 1: // the group is every rank
		return r, nil
	case r.Ranks: // every rank is alone
		return nil, nil
	}
	index := slices.Index(members, r.Index)
	t, err := r.transport.Split(&r.Agreement, members, index)
	if t != nil {
		r.groups = append(r.groups, t)
	}
	if err := r.Settle(err); err != nil || t == nil {
		return nil, err
	}
	return New(t, index, len(members), r.Progress), nil
}

// Release ends a case. Once it has returned, no rank uses this one's memory.
func (r *Rank) Release() error {
	err := r.transport.Release()
	for _, g := range r.groups {
		err = errors.Join(err, g.Release())
	}
	r.failure = nil
	// Wait until every rank has released, before any group is closed.
	if waitErr := r.Largest([]int64{0}); waitErr != nil {
		return waitErr
	}
	for _, g := range r.groups {
		err = errors.Join(err, g.Close())
	}
	r.groups = nil
	return err
}
