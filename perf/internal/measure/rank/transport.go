package rank

import "github.com/kernelgate/kernelgate/perf/device"

// A Kind is a collective. call.h has the same list, in the same order.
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
	Exchange // To and From are both the peer; an address of 0 leaves that direction out
)

var kindNames = [...]string{
	AllReduce:     "allreduce",
	Reduce:        "reduce",
	ReduceScatter: "reducescatter",
	Broadcast:     "broadcast",
	AllGather:     "allgather",
	AllToAll:      "alltoall",
	SendRecv:      "sendrecv",
	Barrier:       "barrier",
	Exchange:      "exchange",
}

func (k Kind) String() string { return kindNames[k] }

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

// A Transport carries one rank's calls, over shared memory, NCCL or MPI.
type Transport interface {
	// Do carries out a collective. On a GPU it only queues the work.
	Do(c *Call) error
	// Max waits for every rank, and sets each word to the largest that any gave.
	// It does not wait for a GPU.
	Max(words []int64) error
	// Export and Import are the two halves of Rank.Share. Export makes a handle for a buffer,
	// of the same length on every rank. Import maps another rank's buffer from its handle.
	Export(b device.Buffer) (handle []byte, err error)
	Import(handle []byte, size int64) (device.Buffer, error)
	// Split is called on every rank of a. members are the ranks of the caller's new group,
	// and index is the caller's place among them. It returns the group's transport, or nil if
	// the caller is alone. Only Do, Release and Close are called on that transport.
	Split(a *Agreement, members []int, index int) (Transport, error)
	// Release waits for queued work, and ends the imports.
	Release() error
	Close() error
	// Libraries are configuration lines.
	Libraries() map[string]string
}
