//go:build linux && cgo

package training

// This file defines the weights, the inputs and the labels, for the kernels and the
// reference alike.
//
// The reference could not afford a large model's whole batch. But in a network of ReLUs
// without biases, scaling an input scales the output by as much. So each sample, with its
// label, is a random multiple of one of a few random prototypes, and the reference
// computes only the prototypes.

import (
	"math"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

const (
	seedNoise  = 1 // what the buffers hold before they are first written
	seedInputs = 2
	seedLabels = 3
	seedSizes  = 4
)

func weightSeed(layer int64) uint32 { return 10 + uint32(layer) }

// gain scales the random weights so that activations keep their size through the layers.
func gain(m mlp.Model) float32 { return float32(math.Sqrt(6 / float64(m.Width))) }

// prototypes is how many prototypes a model has. Unless each sample has its own, the number
// is odd, so that one microbatch does not repeat the prototypes of another in the same order.
func prototypes(m mlp.Model) int64 {
	const (
		affordable = 1 << 22 // multiplications in the reference's forward pass
		fewest     = 3
	)
	weights := m.Layers * m.Width * m.Width
	count := max(affordable/weights, fewest)
	if count%2 == 0 {
		count++
	}
	return min(count, m.Batch)
}

// prototype returns the input or the label, as the seed says, of the prototype numbered kind.
func prototype(m mlp.Model, seed uint32, kind int64) []float64 {
	values := make([]float64, m.Width)
	for i := range values {
		values[i] = device.Value(device.Float32, seed, kind*m.Width+int64(i))
	}
	return values
}

// sampleOf says that a sample of the batch is size times the prototype numbered kind.
func sampleOf(m mlp.Model, sample int64) (kind int64, size float64) {
	return sample % prototypes(m), 1 + device.Value(device.Float32, seedSizes, sample)/2
}
