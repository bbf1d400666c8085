//go:build linux && cgo

package training

import (
	"math"
	"runtime"
	"sync"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// A network is the whole model on one rank, in float64.
type network struct {
	mlp.Model
	weight func(layer, output, input int64) float64
}

func randomNetwork(m mlp.Model) network {
	scale := gain(m)
	return network{m, func(layer, output, input int64) float64 {
		random := device.Value(device.Float32, weightSeed(layer), input*m.Width+output)
		return float64(scale * float32(random)) // rounded as the device rounds it
	}}
}

// A trace records one step on some samples. A sample's loss is half of the squared distance
// of its outputs from its label. The matrices are indexed by layer, then sample, then unit.
type trace struct {
	losses        []float64     // by sample
	inputs        [][][]float64 // of each layer; one more entry has the last layer's outputs
	sums          [][][]float64 // each layer's outputs before the ReLU
	deltas        [][][]float64 // the loss's gradient with respect to the sums
	inputGradient [][]float64   // and with respect to the first layer's inputs

	// A sum may be so near to zero that float32 gets its sign wrong. The ReLU then passes a
	// gradient that it should block, or the reverse. A unit with such a sum is uncertain.
	uncertain []map[int64]bool // by layer, then unit
	// uncertainty is, for each layer, how far the uncertain units of later layers could move
	// its deltas, relative to their length. inputUncertainty is the same for inputGradient.
	uncertainty      []float64
	inputUncertainty float64
}

// apply multiplies each sample by a layer's weights, or by their transpose. A wide layer
// is divided among the host's cores.
func (n network) apply(layer int64, samples [][]float64, transposed bool) [][]float64 {
	results := make([][]float64, len(samples))
	for s := range results {
		results[s] = make([]float64, n.Width)
	}
	var group sync.WaitGroup
	parts := min(int64(runtime.GOMAXPROCS(0)), n.Width/512+1)
	for part := range parts {
		group.Go(func() {
			row := make([]float64, n.Width)
			first := n.Width * part / parts
			end := n.Width * (part + 1) / parts
			for i := first; i < end; i++ {
				for j := range n.Width {
					if transposed {
						row[j] = n.weight(layer, j, i)
					} else {
						row[j] = n.weight(layer, i, j)
					}
				}
				for s, sample := range samples {
					results[s][i] = dot(row, sample)
				}
			}
		})
	}
	group.Wait()
	return results
}

func dot(a, b []float64) (sum float64) {
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}

// mapUnits returns a copy of samples in which f has replaced every value.
func mapUnits(samples [][]float64, f func(sample, unit int, v float64) float64) [][]float64 {
	results := make([][]float64, len(samples))
	for s, sample := range samples {
		results[s] = make([]float64, len(sample))
		for i, v := range sample {
			results[s][i] = f(s, i, v)
		}
	}
	return results
}

// rounding is the usual relative error of float32 after so many layers.
func rounding(m mlp.Model, depth int64) float64 {
	return device.Float32.Epsilon() * math.Sqrt(float64(depth)*(1+float64(m.Width)/16))
}

// step runs the forward and the backward pass.
func (n network) step(inputs, labels [][]float64) trace {
	t := trace{
		inputs:      [][][]float64{inputs},
		deltas:      make([][][]float64, n.Layers),
		uncertain:   make([]map[int64]bool, n.Layers),
		uncertainty: make([]float64, n.Layers),
	}
	for layer := range n.Layers {
		sums := n.apply(layer, t.inputs[layer], false)
		outputs := mapUnits(sums, func(_, _ int, v float64) float64 { return max(v, 0) })
		t.sums = append(t.sums, sums)
		t.inputs = append(t.inputs, outputs)
	}

	gradients := mapUnits(t.inputs[n.Layers], func(s, i int, v float64) float64 { return v - labels[s][i] })
	for _, g := range gradients {
		t.losses = append(t.losses, dot(g, g)/2)
	}

	uncertainty := 0.0
	for layer := n.Layers - 1; layer >= 0; layer-- {
		t.deltas[layer] = mapUnits(gradients, func(s, i int, g float64) float64 {
			if t.sums[layer][s][i] <= 0 {
				return 0
			}
			return g
		})
		units, share := n.uncertainUnits(layer, t.sums[layer], gradients)
		t.uncertain[layer] = units
		t.uncertainty[layer] = uncertainty
		uncertainty = math.Hypot(uncertainty, share)
		gradients = n.apply(layer, t.deltas[layer], true)
	}
	t.inputGradient = gradients
	t.inputUncertainty = uncertainty
	return t
}

// uncertainUnits finds a layer's units that have a sum within rounding of zero. It also
// returns the length of the gradients at those sums, as a share of those that the ReLU passes.
func (n network) uncertainUnits(layer int64, sums, gradients [][]float64) (units map[int64]bool, share float64) {
	units = map[int64]bool{}
	var uncertainSquares, passedSquares float64
	for s, sample := range sums {
		typicalSum := math.Sqrt(dot(sample, sample) / float64(n.Width))
		nearZero := 4 * rounding(n.Model, layer+1) * typicalSum
		for i, sum := range sample {
			g := gradients[s][i]
			if math.Abs(sum) < nearZero {
				units[int64(i)] = true
				uncertainSquares += g * g
			}
			if sum > 0 {
				passedSquares += g * g
			}
		}
	}
	return units, math.Sqrt(uncertainSquares / max(passedSquares, math.SmallestNonzeroFloat64))
}

// gradient is that of one weight, when the loss of sample s counts counts[s] times.
func (t trace) gradient(counts []float64, layer, output, input int64) (sum float64) {
	for s, count := range counts {
		sum += count * t.deltas[layer][s][output] * t.inputs[layer][s][input]
	}
	return sum
}

// latest caches the last result of reference. A large model's takes a minute to compute,
// and serves all of that model's layouts.
var latest struct {
	sync.Mutex
	model  mlp.Model
	trace  trace
	counts []float64
}

// reference returns the step on a model's prototypes, and how much each prototype's loss
// counts in the mean over the batch.
func reference(m mlp.Model) (t trace, counts []float64) {
	latest.Lock()
	defer latest.Unlock()
	if latest.model == m {
		return latest.trace, latest.counts
	}
	var inputs, labels [][]float64
	for kind := range prototypes(m) {
		inputs = append(inputs, prototype(m, seedInputs, kind))
		labels = append(labels, prototype(m, seedLabels, kind))
	}
	t = randomNetwork(m).step(inputs, labels)
	counts = make([]float64, len(inputs))
	for sample := range m.Batch {
		kind, size := sampleOf(m, sample)
		counts[kind] += size * size / float64(m.Batch)
	}
	latest.model = m
	latest.trace = t
	latest.counts = counts
	return t, counts
}
