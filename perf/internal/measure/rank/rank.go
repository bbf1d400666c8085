// Package rank is what the transports have in common. It turns one into a
// comm.Comm that checks its arguments, and lets the ranks agree on failures and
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

// A Kind is a collective. call.h has a twin of the list.
type Kind int

// The collectives.
const (
	AllReduce Kind = iota
	Reduce
	ReduceScatter
	Broadcast
	AllGather
	AllToAll
	SendRecv
	Barrier
	Exchange // with To, which is From; an address of 0 leaves a direction out
)

// A Call is a collective whose arguments have been checked. It is laid out as
// kg_call in call.h.
type Call struct {
	Kind     Kind
	Type     device.Type
	Dst, Src uintptr
	Count    int64 // elements; of one part, where a buffer has a part for each rank
	Size     int64 // bytes in an element
	From, To int64 // From is also the root
}

// A Transport carries one rank's calls.
type Transport interface {
	Do(c *Call) error
	// Max waits for every rank, and sets each word to the largest that any gave.
	// It does not wait for a GPU.
	Max(words []int64) error
	// Export and Import are the two halves of Share. A handle has as many bytes
	// on each rank.
	Export(b device.Buffer) (handle []byte, err error)
	Import(handle []byte, size int64) (device.Buffer, error)
	// Split is called on every rank of a. It returns the transport among members, of
	// which this rank is number index, or nil if it is alone. That one is asked only
	// to Do, to Release and to Close.
	Split(a *Agreement, members []int, index int) (Transport, error)
	// Release waits for queued work, and ends the imports.
	Release() error
	Close() error
	// Libraries are configuration lines.
	Libraries() map[string]string
}

// A Rank implements comm.Comm.
type Rank struct {
	Agreement
	transport Transport
	call      Call        // here, so that a launch allocates nothing
	groups    []Transport // from Split, until Release
}

// New returns rank number index of size. It counts in progress each time that it
// starts or ends a call, so the rank that holds the others up has the least.
func New(t Transport, index, size int, progress *atomic.Int64) *Rank {
	return &Rank{transport: t, Agreement: Agreement{Index: index, Ranks: size, Max: t.Max, Progress: progress}}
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

func (k Kind) String() string {
	return [...]string{"allreduce", "reduce", "reducescatter", "broadcast", "allgather", "alltoall", "sendrecv", "barrier", "exchange"}[k]
}

func (r *Rank) do(kind Kind, t device.Type, dst, src device.Buffer, to, from int) error {
	if t != device.Float16 && t != device.Float32 && t != device.Float64 {
		return fmt.Errorf("%v: the type must be float16, float32 or float64", kind)
	}
	dstParts, srcParts := int64(1), int64(1)
	if kind == AllGather || kind == AllToAll {
		dstParts = int64(r.Ranks)
	}
	if kind == ReduceScatter || kind == AllToAll {
		srcParts = int64(r.Ranks)
	}
	count := src.Size / t.Size() / srcParts
	part := count * t.Size()
	inPlace := kind == AllReduce && dst == src || kind == AllGather && src.Addr == dst.Addr+uintptr(int64(r.Index)*part)
	switch {
	case count < 1 || src.Size != srcParts*part || dst.Size != dstParts*part:
		return fmt.Errorf("%v: %d bytes from %d are not %d and %d equal parts of whole elements", kind, dst.Size, src.Size, dstParts, srcParts)
	case !inPlace && dst.Addr != 0 && src.Addr != 0 && dst.Addr < src.Addr+uintptr(src.Size) && src.Addr < dst.Addr+uintptr(dst.Size):
		return fmt.Errorf("%v: the buffers overlap", kind)
	case min(to, from) < 0 || max(to, from) >= r.Ranks:
		return fmt.Errorf("%v: the ranks are 0 to %d", kind, r.Ranks-1)
	}
	return r.carry(Call{kind, t, dst.Addr, src.Addr, count, t.Size(), int64(from), int64(to)})
}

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
	for i := 0; i < r.Ranks && err == nil; i++ {
		if shared[i] = b; i != r.Index {
			shared[i], err = r.transport.Import(handles[i], b.Size)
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
		if distinct[string(theirs)] = true; bytes.Equal(theirs, mine) {
			members = append(members, i)
		}
	}
	switch len(distinct) {
	case 1:
		return r, nil
	case r.Ranks:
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
	if failed := r.Largest([]int64{0}); failed != nil {
		return failed
	}
	for _, g := range r.groups {
		err = errors.Join(err, g.Close())
	}
	r.groups = nil
	return err
}
