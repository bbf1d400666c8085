//go:build linux && cgo

package training

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/kernels/internal/kittest"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/mlp"
	"github.com/kernelgate/kernelgate/perf/perftest"
)

var sources = []string{"training.cu", "../gemm/gemm.cu"}

func alone(m mlp.Model, microbatches int64, impl string) spec {
	return spec{Step: mlp.Step{Layout: mlp.Layout{DP: 1, HP: 1, PP: 1, Microbatches: microbatches}, Model: m}, impl: impl}
}

func TestOneSmallCase(t *testing.T) {
	s := alone(mlp.Model{Layers: 3, Width: 37, Batch: 70}, 2, native)
	assert.NoError(t, perftest.Conform(perftest.CPU(t, 1), s.asCase()))
}

func TestOneDevice(t *testing.T) {
	kittest.SkipIfShort(t)
	perftest.Each(t, func(t *testing.T, d device.Device) {
		specs := []spec{alone(mlp.Model{Layers: 1, Width: 3, Batch: 1}, 1, native), alone(mlp.Model{Layers: 3, Width: 37, Batch: 70}, 2, native)}
		if d.Info().Backend == device.CUDA {
			specs = append(specs, alone(mlp.Model{Layers: 2, Width: 12, Batch: 8}, 2, cublas))
		}
		for _, s := range specs {
			if err := perftest.Conform(d, s.asCase()); s.impl != cublas || !errors.Is(err, device.ErrUnsupported) {
				assert.NoError(t, err)
			}
		}
	}, sources...)
}

// names has every layout of the ranks, with fewer and with more microbatches than stages.
func names(world comm.World, m mlp.Model) (all []string) {
	for _, l := range layouts(int64(world.Ranks))[1:] {
		if s := (spec{mlp.Step{Layout: l, Model: m}, world, native}); l.Microbatches <= 4 && s.Check() == nil {
			all = append(all, "Training/"+s.asCase().Name)
		}
	}
	return all
}

func TestEveryLayoutGivesTheReferencesLossAndGradients(t *testing.T) {
	kittest.SkipIfShort(t)
	perftest.ConformRanks(t, func(target perf.Target) []string {
		return names(target.World, mlp.Model{Layers: 6, Width: 18, Batch: 24})
	}, sources...)
}

func TestTwoByTwoByTwo(t *testing.T) {
	kittest.SkipIfShort(t)
	perftest.ConformOn(t, 8, func(target perf.Target) []string {
		return []string{"Training/dp=2/hp=2/pp=2/microbatches=3/layers=4/width=10/batch=12/" + target.World.String()}
	}, sources...)
}

func TestTheReferenceAgreesWithFiniteDifferences(t *testing.T) {
	m := mlp.Model{Layers: 3, Width: 6, Batch: 4}
	var inputs, labels [][]float64
	for sample := range m.Batch {
		kind, size := sampleOf(m, sample)
		scaled := mapUnits([][]float64{prototype(m, seedInputs, kind), prototype(m, seedLabels, kind)}, func(_, _ int, v float64) float64 { return size * v })
		inputs = append(inputs, scaled[0])
		labels = append(labels, scaled[1])
	}
	// The loss, written out for the whole batch, with one weight moved.
	meanLoss := func(moved [3]int64, by float64) (sum float64) {
		for s, x := range inputs {
			for layer := range m.Layers {
				y := make([]float64, m.Width)
				for o := range m.Width {
					for i := range m.Width {
						y[o] += randomNetwork(m).weight(layer, o, i) * x[i]
						if moved == [3]int64{layer, o, i} {
							y[o] += by * x[i]
						}
					}
					y[o] = max(y[o], 0)
				}
				x = y
			}
			for i, y := range x {
				sum += (y - labels[s][i]) * (y - labels[s][i]) / 2 / float64(m.Batch)
			}
		}
		return sum
	}
	trace, counts := reference(m)
	assert.InEpsilon(t, meanLoss([3]int64{}, 0), dot(counts, trace.losses), 1e-12)
	alive := 0
	for i := range m.Layers * m.Width * m.Width {
		const h = 1e-6
		at := [3]int64{i / m.Width / m.Width, i / m.Width % m.Width, i % m.Width}
		got := trace.gradient(counts, at[0], at[1], at[2])
		assert.InDelta(t, (meanLoss(at, h)-meanLoss(at, -h))/(2*h), got, 1e-8, at)
		if got != 0 {
			alive++
		}
	}
	assert.Greater(t, alive, 50)
}

func TestOneWrongGradientIsFound(t *testing.T) {
	d := perftest.CPU(t, 1)
	pool, err := onCPU(d)
	require.NoError(t, err)
	p := &program{shard: shard{Step: alone(small, 1, native).Step}, d: d, impl: native, engine: pool}
	require.NoError(t, p.fill(d, p.engine))
	require.NoError(t, p.build())
	require.NoError(t, p.launch())
	require.NoError(t, p.verify(d))
	for _, layer := range []int{7, 0} {
		g := p.gradients[layer]
		require.NoError(t, d.Fill(g.Slice(g.Size-4, 4), device.Float32, 1))
		assert.ErrorContains(t, p.verify(d), fmt.Sprint("the gradient of layer ", layer))
	}
}

func TestUncertaintyDoesNotHideALostRank(t *testing.T) {
	d := perftest.CPU(t, 1)
	b, err := device.Random(d, device.Float32, 1000, 1)
	require.NoError(t, err)
	scaled := func(by float64) func(int64) (float64, bool) {
		return func(at int64) (float64, bool) { return by * device.Value(device.Float32, 1, at), true }
	}
	assert.NoError(t, compare(d, b, 1e-4, 0.08, scaled(1)))
	assert.ErrorContains(t, compare(d, b, 1e-4, 0.08, scaled(16.0/15)), "0.9375 times")
}
