//go:build linux && cgo

package training

import (
	"encoding/binary"
	"math"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// A shard is one rank's part of the model and of the batch. Its matrices are column-major,
// and a sample is one column of the inputs, the labels and the activations.
type shard struct {
	mlp.Step
	replica int64 // its place along dp: which samples it has
	stage   int64 // along pp: which layers
	part    int64 // along hp: which part of each layer

	weights   []device.Buffer // for each layer: outputs by inputs
	gradients []device.Buffer // of the weights, transposed
	// activations has, for each microbatch in flight, the stage's inputs and each layer's outputs.
	activations [][]device.Buffer
	// deltas are the gradients of activations, transposed. Each layer reads one and writes the other.
	deltas  [2]device.Buffer
	scratch device.Buffer // as large as a whole layer
	inputs  device.Buffer // of the replica; only the first stage has them
	labels  device.Buffer // of the replica; only the last stage has them
	losses  device.Buffer // each sample's part of the loss, on the last stage
}

// place finds a rank's place in the layout. Rank numbers run fastest along hp, then pp.
func (s *shard) place(rank int64) {
	s.part = rank % s.HP
	s.stage = rank / s.HP % s.PP
	s.replica = rank / s.HP / s.PP
}

func (s *shard) layers() int64  { return s.Layers / s.PP }
func (s *shard) samples() int64 { return s.Batch / s.DP }
func (s *shard) isLast() bool   { return s.stage == s.PP-1 }

// modelLayer is the number that one of the stage's layers has in the whole model.
func (s *shard) modelLayer(layer int64) int64 { return s.stage*s.layers() + layer }

// outputGradient is where the backward pass finds the gradient of the stage's outputs.
func (s *shard) outputGradient() device.Buffer { return s.deltas[0] }

// inputGradient is where the backward pass leaves the gradient of the stage's inputs.
func (s *shard) inputGradient() device.Buffer { return s.deltas[s.layers()%2] }

// corner is the first output and the first input of the shard's part of a layer. Even
// layers are split by output, and odd ones by input.
func (s *shard) corner(layer int64) (output, input int64) {
	first := s.part * s.Width / s.HP
	if layer%2 == 0 {
		return first, 0
	}
	return 0, first
}

// allocate makes all of the shard's buffers.
func (s *shard) allocate(d device.Device) error {
	var wanted []*device.Buffer
	want := func(b *device.Buffer, elements int64) {
		b.Size = 4 * elements
		wanted = append(wanted, b)
	}
	s.weights = make([]device.Buffer, s.layers())
	s.gradients = make([]device.Buffer, s.layers())
	for layer := range s.layers() {
		want(&s.weights[layer], s.Width*s.Width/s.HP)
		want(&s.gradients[layer], s.Width*s.Width/s.HP)
	}
	samples := s.Microbatch()
	for range s.InFlight(s.stage) {
		kept := make([]device.Buffer, 1+s.layers())
		s.activations = append(s.activations, kept)
		if s.stage > 0 { // the first stage reads s.inputs instead
			want(&kept[0], s.Width*samples)
		}
		for layer := range s.layers() {
			_, out := s.Shard(layer)
			want(&kept[1+layer], out*samples)
		}
	}
	want(&s.deltas[0], s.Width*samples)
	want(&s.deltas[1], s.Width*samples)
	want(&s.scratch, s.Width*s.Width)
	if s.stage == 0 {
		want(&s.inputs, s.Width*s.samples())
	}
	if s.isLast() {
		want(&s.labels, s.Width*s.samples())
		want(&s.losses, s.samples())
	}
	return allocateTogether(d, wanted)
}

// allocateTogether gives addresses to buffers that have only their sizes. There may be
// thousands, so they share one allocation. It starts random, so that a lost store shows.
func allocateTogether(d device.Device, buffers []*device.Buffer) error {
	const alignment = 256
	const gap = 5 * alignment // keeps equal indices of two buffers out of one cache set
	offsets := make([]int64, len(buffers))
	var total int64
	for i, b := range buffers {
		offsets[i] = total
		total += (b.Size + gap) / alignment * alignment
	}
	whole, err := device.Random(d, device.Float32, total/4, seedNoise)
	if err != nil {
		return err
	}
	for i, b := range buffers {
		*b = whole.Slice(offsets[i], b.Size)
	}
	return nil
}

// fill allocates the shard, and gives it the reference's weights, inputs and labels.
func (s *shard) fill(d device.Device, e engine) error {
	if err := s.allocate(d); err != nil {
		return err
	}
	for layer := range s.layers() {
		if err := s.fillWeights(d, e, layer); err != nil {
			return err
		}
	}
	if s.stage == 0 {
		if err := s.writeSamples(d, s.inputs, seedInputs); err != nil {
			return err
		}
	}
	if s.isLast() {
		return s.writeSamples(d, s.labels, seedLabels)
	}
	return nil
}

// fillWeights generates a whole layer in the scratch buffer, and cuts the shard's part out of it.
func (s *shard) fillWeights(d device.Device, e engine, layer int64) error {
	in, out := s.Shard(layer)
	output, input := s.corner(layer)
	first := input*s.Width + output
	length := (in-1)*s.Width + out
	cutOut, err := e(pass{
		op:      cut,
		out:     s.weights[layer],
		x:       s.scratch.Slice(4*first, 4*length),
		rows:    out,
		columns: in,
		stride:  s.Width,
		scale:   gain(s.Model),
	})
	if err != nil {
		return err
	}
	if err := d.Fill(s.scratch, device.Float32, weightSeed(s.modelLayer(layer))); err != nil {
		return err
	}
	return cutOut()
}

// writeSamples computes the replica's inputs or labels on the host, and writes them in chunks.
func (s *shard) writeSamples(d device.Device, to device.Buffer, seed uint32) error {
	const chunkBytes = 4 << 20
	computed := make([][]float64, prototypes(s.Model)) // by kind
	var chunk []byte
	var written int64
	for j := range s.samples() {
		kind, size := sampleOf(s.Model, s.replica*s.samples()+j)
		if computed[kind] == nil {
			computed[kind] = prototype(s.Model, seed, kind)
		}
		for _, v := range computed[kind] {
			chunk = binary.LittleEndian.AppendUint32(chunk, math.Float32bits(float32(size*v)))
		}
		if len(chunk) < chunkBytes && j < s.samples()-1 {
			continue
		}
		if err := d.Write(to.Slice(written, int64(len(chunk))), chunk); err != nil {
			return err
		}
		written += int64(len(chunk))
		chunk = chunk[:0]
	}
	return nil
}
