// Package comm is for benchmarks that run on several devices at once. As in MPI, each device
// belongs to one rank, and the ranks exchange data through collectives such as AllReduce.
//
// On GPUs NCCL does the collectives. On the CPU the ranks are threads that share memory, unless
// mpirun or srun has started them, and then they use MPI.
package comm

import "github.com/kernelgate/kernelgate/perf/device"

// A Group is one rank's handle on the collectives among some ranks, like an MPI communicator.
// Every rank makes the same calls in the same order, with buffers of the same sizes on its own
// device. On a GPU a call only queues the work.
//
// Only kernelgate implements a Group or a Comm, and may add methods.
//
// The types are Float16, Float32 and Float64. Reductions add. dst and src must not
// overlap, except where that is said.
type Group interface {
	// Rank counts from 0 to Size-1.
	Rank() int
	Size() int

	// AllReduce sets dst to the sum of every rank's src. They may be one buffer.
	AllReduce(t device.Type, dst, src device.Buffer) error
	// Reduce sets only root's dst to the sum of every rank's src.
	Reduce(t device.Type, dst, src device.Buffer, root int) error
	// ReduceScatter cuts the sum of every rank's src into Size parts, and sets dst to part number Rank.
	ReduceScatter(t device.Type, dst, src device.Buffer) error
	// Broadcast sets dst to root's src.
	Broadcast(t device.Type, dst, src device.Buffer, root int) error
	// AllGather sets part r of dst to rank r's src, which may be that part of its dst.
	AllGather(t device.Type, dst, src device.Buffer) error
	// AllToAll sets part r of dst to part number Rank of rank r's src.
	AllToAll(t device.Type, dst, src device.Buffer) error
	// SendRecv sends src to one rank and receives dst from one.
	SendRecv(t device.Type, dst, src device.Buffer, to, from int) error
	// Barrier holds back later work until every rank has finished its earlier work.
	Barrier() error
}

// A Comm is the Group of all of a case's ranks.
type Comm interface {
	Group

	// Exchange sends src to a peer and receives dst from it. Only these two ranks
	// take part. For one direction, leave the other's buffer empty on both.
	Exchange(t device.Type, dst, src device.Buffer, peer int) error
	// Split returns the group of the ranks that give the same colour, numbered in the order of their
	// ranks here. It returns nil if no other rank gives that colour. It is for set-up, not for launches.
	Split(colour int) (Group, error)
	// Share returns every rank's b, by rank, as memory that this rank's kernels can
	// read and write between Barriers. b is a whole buffer from Alloc. Where some
	// ranks cannot reach each other, all get an error that wraps
	// device.ErrUnsupported. It is for set-up, not for launches.
	Share(b device.Buffer) ([]device.Buffer, error)
}
