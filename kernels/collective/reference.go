package collective

import (
	"fmt"
	"math"
	"slices"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf/device"
)

// The output starts random too, so that a lost store shows.
const outputSeed = 0

func inputSeed(rank int) uint32 { return uint32(1 + rank) }

// sources says where one part of a rank's output comes from. It is the sum of the inputs
// of ranks first to last inclusive, starting at element offset of each.
func (s spec) sources(rank, part int) (first, last int, offset int64) {
	switch s.op {
	case "allreduce", "reduce":
		return 0, s.world.Ranks - 1, 0
	case "reducescatter":
		return 0, s.world.Ranks - 1, int64(rank) * s.count()
	case "broadcast":
		return root, root, 0
	case "allgather":
		return part, part, 0
	case "alltoall":
		return part, part, int64(rank) * s.count()
	}
	_, from := s.neighbours(rank)
	return from, from, 0
}

// mostTerms limits the terms that one rank's check computes. A larger output is sampled.
const mostTerms = 1 << 23

// verify checks a rank's output.
func (s spec) verify(d device.Device, rank int, dst device.Buffer) error {
	if s.op == "reduce" && rank != root {
		return nil // its output is undefined
	}
	parts, _ := s.parts()
	var got []float64
	for part := range int(parts) {
		first, last, offset := s.sources(rank, part)
		budget := mostTerms / parts / int64(last-first+1)
		for start, length := range kit.Runs(s.count(), budget) {
			at := int64(part)*s.count() + start
			got = slices.Grow(got[:0], int(length))[:length]
			if err := device.Floats(d, got, dst, element, at); err != nil {
				return err
			}
			for i, v := range got {
				want, tolerance := sumOfInputs(first, last, offset+start+int64(i))
				if !(math.Abs(v-want) <= tolerance) { // so that NaN fails too
					return fmt.Errorf("element %d of %d is %v, not %v", at+int64(i), parts*s.count(), v, want)
				}
			}
		}
	}
	return nil
}

// sumOfInputs adds up element i of the inputs of ranks first to last, and says how far
// rounding may take a correct sum from that. One rank's input is a copy, and has to be exact.
func sumOfInputs(first, last int, i int64) (sum, tolerance float64) {
	var magnitude float64
	for rank := first; rank <= last; rank++ {
		term := device.Value(element, inputSeed(rank), i)
		sum += term
		magnitude += math.Abs(term)
	}
	// Each addition rounds a partial sum. With random signs those stay small, so the
	// error stops growing with the number of additions.
	additions := min(last-first, 16)
	return sum, float64(additions) * element.Epsilon() * magnitude
}
