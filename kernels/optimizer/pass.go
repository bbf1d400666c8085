package optimizer

import (
	"encoding/binary"

	"github.com/kernelgate/kernelgate/perf/device"
)

// A stage is one of the kernels. optimizer.h has a twin of the list.
type stage int

const (
	adam    stage = iota // the whole update
	moments              // LAMB's first pass: the moments, and partial sums of the two norms
	total                // adds those up
	apply                // LAMB's second pass: the weights
	restart              // zeroes the moments
)

// line is the elements that a pass's length is a multiple of. Arrays are padded
// with zeros, which stay zero and add nothing to a norm.
const line = 16

// A pass is one launch of a stage over n elements.
type pass struct {
	stage
	n          int64
	half       bool // the gradients are float16
	g, w, m, v device.Buffer
	// peers has the addresses of a further g and w for each of others. Their
	// gradients are added to g, and they get a copy of w.
	peers  device.Buffer
	others int
	// partials has a pair of float64 for each group of threads, and norms their
	// sums: the squares of the weights' norm and of the update's.
	partials, norms device.Buffer
	*scalars
}

// scalars are read at each launch.
type scalars struct {
	scale         float32 // turns the gradients' sum into their mean
	first, second float32 // correct the moments' bias
}

// An engine is a backend's kernels.
type engine interface {
	// groups is the number of pairs of partials that a pass over n elements writes.
	groups(n int64) int64
	prepare(p pass) (launch func() error, err error)
	// beside lets the pass overlap whatever comes between fork and join.
	beside(p pass) (fork, join func() error, err error)
	wait() error
	// piece is the length of one rank's part of a chunk, in a chunked schedule.
	piece(shard int64) int64
}

// addressTable writes the addresses of buffers to the device.
func addressTable(d device.Device, buffers []device.Buffer) (device.Buffer, error) {
	var addresses []byte
	for _, b := range buffers {
		addresses = binary.LittleEndian.AppendUint64(addresses, uint64(b.Addr))
	}
	table, err := d.Alloc(int64(len(addresses)))
	if err != nil {
		return table, err
	}
	return table, d.Write(table, addresses)
}
