package collective

import (
	"fmt"
	"math"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf/device"
)

// The output starts random too, so a lost store shows.
const outputSeed = 0

func inputSeed(rank int) uint32 { return uint32(1 + rank) }

// sources says that a part of a rank's output is the sum of the inputs of ranks
// first to last, from an offset on.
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

// checked is the most terms that one rank's check computes.
const checked = 1 << 23

// verify checks a rank's output. Copies have to be exact.
func (s spec) verify(d device.Device, rank int, dst device.Buffer) error {
	if s.op == "reduce" && rank != root {
		return nil // its output is undefined
	}
	parts, _ := s.parts()
	var got []float64
	for part := range int(parts) {
		first, last, offset := s.sources(rank, part)
		additions := float64(last - first)
		for start, length := range kit.Runs(s.count(), checked/parts/int64(last-first+1)) {
			at := int64(part)*s.count() + start
			got = append(got[:0], make([]float64, length)...)
			if err := device.Floats(d, got, dst, element, at); err != nil {
				return err
			}
			for i, v := range got {
				var want, magnitude float64
				for r := first; r <= last; r++ {
					term := device.Value(element, inputSeed(r), offset+start+int64(i))
					want, magnitude = want+term, magnitude+math.Abs(term)
				}
				// Each addition rounds a partial sum, and with random signs those stay small.
				if !(math.Abs(v-want) <= min(additions, 16)*element.Epsilon()*magnitude) {
					return fmt.Errorf("element %d of %d is %v, not %v", at+int64(i), parts*s.count(), v, want)
				}
			}
		}
	}
	return nil
}
