// Package mlp describes the training step of a multi-layer perceptron on a grid of
// ranks. BenchmarkTraining runs it, and kernelgate plan simulates it.
// docs/workloads.md defines it.
package mlp

import (
	"fmt"
	"math"
	"slices"
)

// largest limits every size of a model or a layout.
const largest = 1 << 20

// A Model has Layers of Width by Width weights, and takes Batch samples a step.
type Model struct{ Layers, Width, Batch int64 }

// A Layout spreads a step over DP × HP × PP ranks. Data parallelism (DP) splits the batch,
// horizontal parallelism (HP) splits each layer, and pipeline parallelism (PP) splits the layers
// into stages. A rank's share of the batch goes through the stages in Microbatches pieces.
type Layout struct{ DP, HP, PP, Microbatches int64 }

// A Step is a model on a layout.
type Step struct {
	Layout
	Model
}

func (m Model) String() string {
	return fmt.Sprintf("layers=%d/width=%d/batch=%d", m.Layers, m.Width, m.Batch)
}

func (l Layout) String() string {
	return fmt.Sprintf("dp=%d/hp=%d/pp=%d/microbatches=%d", l.DP, l.HP, l.PP, l.Microbatches)
}

func (s Step) String() string { return s.Layout.String() + "/" + s.Model.String() }

// Ranks is the number of ranks that the layout needs.
func (l Layout) Ranks() int64 { return l.DP * l.HP * l.PP }

// Check returns an error if a size is out of range, or if the layout does not divide the model evenly.
func (s Step) Check() error {
	sizes := []int64{s.DP, s.HP, s.PP, s.Microbatches, s.Layers, s.Width, s.Batch}
	switch {
	case slices.Min(sizes) < 1 || slices.Max(sizes) > largest:
		return fmt.Errorf("%s: each size is 1 to %d", s, largest)
	case float64(s.Layers)*float64(s.Width)*float64(s.Width)*float64(s.Batch) > math.MaxInt64/64:
		return fmt.Errorf("the work of %s does not fit in 64 bits", s.Model)
	case s.Batch%s.DP != 0:
		return fmt.Errorf("dp=%d does not divide the batch of %d", s.DP, s.Batch)
	case s.Batch/s.DP%s.Microbatches != 0:
		return fmt.Errorf("microbatches=%d does not divide a rank's %d samples of the batch", s.Microbatches, s.Batch/s.DP)
	case s.Width%s.HP != 0:
		return fmt.Errorf("hp=%d does not divide the model's width of %d", s.HP, s.Width)
	case s.Layers%s.PP != 0:
		return fmt.Errorf("pp=%d does not divide the model's %d layers", s.PP, s.Layers)
	case s.HP > 1 && s.Layers/s.PP%2 != 0:
		return fmt.Errorf("hp=%d splits the model's layers in pairs, and a stage has %d", s.HP, s.Layers/s.PP)
	}
	return nil
}

// Microbatch is the number of samples in one microbatch.
func (s Step) Microbatch() int64 { return s.Batch / s.DP / s.Microbatches }

// Shard returns how many inputs and outputs one rank's part of a layer has. Even layers
// are split by output and odd ones by input, so a pair needs one allreduce each way.
func (s Step) Shard(layer int64) (in, out int64) {
	if layer%2 == 0 {
		return s.Width, s.Width / s.HP
	}
	return s.Width / s.HP, s.Width
}

// InFlight is the number of microbatches whose activations a stage holds at once.
func (l Layout) InFlight(stage int64) int64 { return min(l.PP-stage, l.Microbatches) }

// Elements is how many numbers the fullest rank holds: weights, gradients,
// activations, its inputs and labels, and scratch space.
func (s Step) Elements() int64 {
	layers := s.Layers / s.PP
	narrow := s.Width / s.HP
	samples := s.Batch / s.DP
	microbatch := s.Microbatch()

	weightsAndGradients := 2 * layers * narrow * s.Width
	activations := s.InFlight(0) * microbatch * (s.Width + layers*(s.Width+narrow)/2)
	inputsAndLabels := 2 * samples * s.Width
	losses := samples
	scratch := s.Width*s.Width + 2*microbatch*s.Width // a whole layer, and two gradients of activations
	return weightsAndGradients + activations + inputsAndLabels + losses + scratch
}
