package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
)

func TestTheOptimizersStateTakesMemory(t *testing.T) {
	// A device holds 64 × 8192 × 8192 / 4 = 2³⁰ weights.
	const step = "dp=4/hp=2/pp=2/microbatches=2/layers=64/width=8192/batch=8192"
	for options, want := range map[string]float64{
		"/dtype=float32":                        8,
		"/dtype=float64":                        16,
		"/dtype=bfloat16/optimizer=adam":        12,
		"/dtype=float32/optimizer=sharded-adam": 2,
	} {
		w, err := workload.Parse(step + options)
		require.NoError(t, err)
		assert.Equal(t, step+options, w.String())
		with := Profile{Options: w.Options}
		without := with
		without.Optimizer = workload.NoOptimizer
		assert.InDelta(t, want, with.gib(w.Step)-without.gib(w.Step), 1e-9, options)
	}
	_, err := workload.Parse(step + "/optimizer=luck")
	assert.ErrorContains(t, err, "expected one of adam")
}
