//go:build linux && cgo

package training

import (
	"fmt"
	"math"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf/device"
)

// verify compares the shard's losses and gradients with the one-rank reference's.
func (s *shard) verify(d device.Device) error {
	t, counts := reference(s.Model)
	// Rounding comes from the layers, forward and backward, and from the sum over the batch.
	fromLayers := rounding(s.Model, 2*s.Layers)
	fromBatch := device.Float32.Epsilon() * math.Sqrt(float64(s.Batch))
	tolerance := 32 * (fromLayers + fromBatch)
	if s.isLast() {
		if err := s.verifyLosses(d, t, tolerance); err != nil {
			return err
		}
	}
	for layer := range s.layers() {
		if err := s.verifyWeightGradient(d, t, counts, layer, tolerance); err != nil {
			return fmt.Errorf("the gradient of layer %d %w", s.modelLayer(layer), err)
		}
	}
	// No other result depends on the first stage's last product, so it needs its own check.
	if s.stage == 0 {
		if err := s.verifyInputGradient(d, t, tolerance); err != nil {
			return fmt.Errorf("the gradient of the inputs %w", err)
		}
	}
	return nil
}

func (s *shard) verifyLosses(d device.Device, t trace, tolerance float64) error {
	losses := make([]float64, s.samples())
	if err := device.Floats(d, losses, s.losses, device.Float32, 0); err != nil {
		return err
	}
	for j, got := range losses {
		sample := s.replica*s.samples() + int64(j)
		kind, size := sampleOf(s.Model, sample)
		want := size * size * t.losses[kind] / float64(s.Batch)
		if !(math.Abs(got-want) <= tolerance*want) { // so that NaN fails too
			return fmt.Errorf("sample %d adds %g to the loss, not %g", sample, got, want)
		}
	}
	return nil
}

func (s *shard) verifyWeightGradient(d device.Device, t trace, counts []float64, layer int64, tolerance float64) error {
	in, _ := s.Shard(layer)
	firstOutput, firstInput := s.corner(layer)
	modelLayer := s.modelLayer(layer)
	entry := func(at int64) (want float64, certain bool) {
		output := firstOutput + at/in
		input := firstInput + at%in
		return t.gradient(counts, modelLayer, output, input), !t.uncertain[modelLayer][output]
	}
	return compare(d, s.gradients[layer], tolerance, t.uncertainty[modelLayer], entry)
}

// verifyInputGradient checks the last microbatch's, which has overwritten the others.
func (s *shard) verifyInputGradient(d device.Device, t trace, tolerance float64) error {
	samples := s.Microbatch()
	firstSample := (s.replica+1)*s.samples() - samples
	entry := func(at int64) (want float64, certain bool) {
		kind, size := sampleOf(s.Model, firstSample+at%samples)
		unit := at / samples
		return size * t.inputGradient[kind][unit] / float64(s.Batch), true
	}
	return compare(d, s.inputGradient(), tolerance, t.inputUncertainty, entry)
}

// compare checks a gradient as one vector, made of the entries whose value is certain.
// Its error reads as the end of a sentence about that gradient.
//
// There are two tests. The distance from the reference has to allow for all of the
// uncertainty. But a change from uncertain units points in a random direction, so it hardly
// affects the gradient's scale, as a lost rank or microbatch would. The scale's test is tighter.
func compare(d device.Device, b device.Buffer, tolerance, uncertainty float64, entry func(at int64) (want float64, certain bool)) error {
	const budget = 1 << 16
	var errorSquared, errorAlongWant, wantSquared float64
	for first, length := range kit.Runs(b.Size/4, budget) {
		values := make([]float64, length)
		if err := device.Floats(d, values, b, device.Float32, first); err != nil {
			return fmt.Errorf("cannot be read: %w", err)
		}
		for i, got := range values {
			want, certain := entry(first + int64(i))
			if !certain {
				continue
			}
			errorSquared += (got - want) * (got - want)
			errorAlongWant += (got - want) * want
			wantSquared += want * want
		}
	}
	allowedDistance := tolerance + min(2*uncertainty, 0.5)
	if !(errorSquared <= allowedDistance*allowedDistance*wantSquared) { // so that NaN fails too
		return fmt.Errorf("is off by %.2g of its length, and %.2g is allowed", math.Sqrt(errorSquared/wantSquared), allowedDistance)
	}
	allowedScale := tolerance + uncertainty*(uncertainty+0.25)
	if math.Abs(errorAlongWant) > allowedScale*wantSquared {
		return fmt.Errorf("is %.4g times what it should be", 1+errorAlongWant/wantSquared)
	}
	return nil
}
