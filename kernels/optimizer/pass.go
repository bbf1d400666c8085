package optimizer

import "github.com/kernelgate/kernelgate/perf/device"

// A stage is one of the kernels. optimizer.h lists them in the same order.
type stage int

const (
	adam    stage = iota // the whole of Adam's step
	moments              // LAMB's first stage: updates m and v, and writes partial sums of w² and u²
	total                // LAMB's second: adds up those partial sums
	apply                // LAMB's third: moves the weights
	restart              // sets m and v to zero
)

// A pass's length is a multiple of line elements, so the kernels need no code for a
// remainder. The arrays are padded with zeros, which stay zero and add nothing to a norm.
const line = 16

// A pass is one launch of a stage over n elements.
type pass struct {
	stage
	n          int64
	half       bool // the gradients are float16
	g, w, m, v device.Buffer
	// A fused pass also works on the arrays of so many other ranks. For each of them, peers
	// has the address of its g and of its w. The pass adds their gradients to its own, and
	// copies the new weights to them.
	others int
	peers  device.Buffer
	// These hold pairs of float64: a sum of w², and one of u². partials has a pair for each
	// CPU thread or GPU block, and norms has their total.
	partials, norms device.Buffer
	*scalars
}

// scalars are arguments that all passes share. first and second change with every step,
// so they are read at each launch.
type scalars struct {
	scale         float32 // turns the sum of the ranks' gradients into their mean
	first, second float32 // correct the bias of m and of v
}

// An engine runs passes on one backend.
type engine interface {
	// partialPairs is the number of pairs that a moments pass over n elements writes.
	partialPairs(n int64) int64
	// pieceLength is the length of the pieces into which a chunked schedule cuts a rank's shard.
	pieceLength(shard int64) int64
	prepare(p pass) (launch func() error, err error)
	// prepareBeside lets the pass overlap whatever is launched between fork and join.
	// A backend that cannot overlap does the whole pass in fork, and returns no join.
	prepareBeside(p pass) (fork, join func() error, err error)
	// wait returns when all that has been launched is done.
	wait() error
}
