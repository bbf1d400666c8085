//go:build linux && cgo

package optimizer

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/kernels/internal/kittest"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/perftest"
)

func eachKernel(schedule string, world comm.World, sizes ...int64) (specs []spec) {
	for _, op := range []string{"adam", "lamb"} {
		for _, dtype := range []string{"float32", "mixed"} {
			for _, n := range sizes {
				specs = append(specs, spec{op, schedule, dtype, n, world})
			}
		}
	}
	return specs
}

func TestOneSmallCase(t *testing.T) {
	s := spec{op: "lamb", schedule: local, dtype: "mixed", n: 1001}
	assert.NoError(t, perftest.Conform(perftest.CPU(t, 1), s.asCase()))
}

func TestKernels(t *testing.T) {
	kittest.SkipIfShort(t)
	perftest.Each(t, func(t *testing.T, d device.Device) {
		for _, s := range eachKernel(local, comm.World{}, 1, 17, 1024, 26_003) {
			assert.NoError(t, perftest.Conform(d, s.asCase()))
		}
	}, "optimizer.cu")
}

func TestEveryScheduleLeavesTheReferencesWeights(t *testing.T) {
	kittest.SkipIfShort(t)
	kittest.SetBypassFrom(t, 10_000)
	perftest.ConformRanks(t, func(target perf.Target) (names []string) {
		for _, schedule := range schedules(target.Backend)[1:] {
			sizes := []int64{5, 3001}
			if schedule == "fused" && target.World.Launched {
				sizes = append(sizes, 450_001) // three chunks
			}
			for _, s := range eachKernel(schedule, target.World, sizes...) {
				names = append(names, "Optimizer/"+s.asCase().Name)
			}
		}
		return names
	}, "optimizer.cu")
}

// The first step moves a weight by the rate against its gradient's sign, as the
// bias correction has it. Later ones use weighted means of the gradients so far.
func TestTheReferenceIsKingmaAndBasAdam(t *testing.T) {
	s := spec{op: "adam", dtype: "float32", n: 1}
	p := []parameter{{}}
	s.reference(p)
	var g [checkedSteps]float64
	for step := range g {
		g[step] = device.Value(device.Float32, gradientSeed(0, step), 0)
	}
	mean2 := (0.9*g[0] + g[1]) / 1.9
	square2 := (0.999*g[0]*g[0] + g[1]*g[1]) / 1.999
	mean3 := (0.81*g[0] + 0.9*g[1] + g[2]) / 2.71
	square3 := (0.998001*g[0]*g[0] + 0.999*g[1]*g[1] + g[2]*g[2]) / 2.997001
	assert.InDelta(t, -0.001*(math.Copysign(1, g[0])+mean2/math.Sqrt(square2)+mean3/math.Sqrt(square3)), p[0].w, 1e-9)
}

func TestCompareNoticesSmallErrors(t *testing.T) {
	d := perftest.CPU(t, 1)
	const n = 3001
	for _, s := range eachKernel("sharded", comm.World{Ranks: 2, Nodes: 1}, n) {
		parameters := make([]parameter, n)
		for i := range parameters {
			parameters[i] = parameter{index: int64(i), w: device.Value(device.Float32, weightSeed, int64(i))}
		}
		s.reference(parameters)
		w, err := d.Alloc(4 * n)
		require.NoError(t, err)
		// A step of 0.1% too much is what a LAMB would take that used one shard's norms.
		for excess, ok := range map[float64]bool{0: true, 0.001: false, math.NaN(): false} {
			var weights []byte
			for _, p := range parameters {
				moved := p.w - device.Value(device.Float32, weightSeed, p.index)
				weights = binary.LittleEndian.AppendUint32(weights, math.Float32bits(float32(p.w+excess*moved)))
			}
			require.NoError(t, d.Write(w, weights))
			assert.Equal(t, ok, s.compare(d, w) == nil, "%v with %v", s, excess)
		}
	}
}
