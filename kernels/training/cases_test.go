package training

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

func TestTheQuickSuiteHasEachKindOfParallelism(t *testing.T) {
	var quick []string
	for _, c := range cases(perf.Target{Backend: device.CPU, World: comm.World{Ranks: 2, Nodes: 1}}) {
		assert.EqualValues(t, 805306368, c.Work.Flops)
		if c.Quick {
			quick = append(quick, c.Name)
		}
	}
	const model = "/layers=8/width=256/batch=256/ranks="
	assert.Equal(t, []string{
		"dp=1/hp=1/pp=1/microbatches=1" + model + "1/nodes=1", "dp=2/hp=1/pp=1/microbatches=1" + model + "2/nodes=1",
		"dp=1/hp=2/pp=1/microbatches=1" + model + "2/nodes=1", "dp=1/hp=1/pp=2/microbatches=4" + model + "2/nodes=1",
	}, quick)
}

func TestEveryNameParsesBack(t *testing.T) {
	for _, model := range []mlp.Model{{}, {Layers: 6, Width: 48, Batch: 96}} {
		for _, world := range []comm.World{{Ranks: 8, Nodes: 1}, {Ranks: 6, Nodes: 1, Launched: true}, {Ranks: 16, Nodes: 2, Launched: true}} {
			target := perf.Target{Backend: device.CUDA, World: world, Model: model}
			seen := map[string]bool{}
			for _, c := range cases(target) {
				again, err := parse(target, c.Name)
				if world.Ranks == 6 && model.Width == 0 && c.SetupRank != nil {
					_, err := c.SetupRank(nil, nil)
					assert.ErrorIs(t, err, device.ErrUnsupported)
					assert.ErrorContains(t, err, "dp=6 does not divide the batch")
					continue
				}
				require.NoError(t, err)
				assert.Equal(t, c.Name, again.Name)
				assert.False(t, seen[c.Name], c.Name)
				seen[c.Name] = true
			}
			assert.NotEmpty(t, seen)
		}
	}
}

func TestThePublishedModelFitsAnH100(t *testing.T) {
	c, err := parse(perf.Target{Backend: device.CUDA}, "dp=1/hp=1/pp=1/microbatches=1/layers=64/width=8192/batch=8192")
	require.NoError(t, err)
	assert.InDelta(t, 49.5, float64(c.Memory)/(1<<30), 0.1)
}

func TestErrorsSayWhatDoesNotFit(t *testing.T) {
	for name, want := range map[string]string{
		"dp=2/hp=2/pp=1/microbatches=1/layers=8/width=256/batch=256/ranks=6/nodes=1":             "dp × hp × pp is 4, which does not match the ranks, 6",
		"dp=3/hp=1/pp=1/microbatches=1/layers=8/width=256/batch=256/ranks=3/nodes=1":             "dp=3 does not divide the batch",
		"dp=1/hp=1/pp=1/microbatches=1/layers=8/width=256/batch=256/ranks=1/nodes=1/impl=cublas": "needs a GPU",
	} {
		_, err := parse(perf.Target{Backend: device.CPU}, name)
		assert.ErrorContains(t, err, want)
	}
}
