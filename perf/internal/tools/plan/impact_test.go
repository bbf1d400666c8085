package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

func stepOf(t *testing.T, layout string) workload.Workload {
	w, err := workload.Parse(layout + "/layers=2/width=12/batch=12")
	require.NoError(t, err)
	return w
}

const twoReplicas = "dp=2/hp=1/pp=1/microbatches=1"

// judge gives a verdict to the cases whose names have a part. The others are the same, though 1% slower.
func judge(old []*result.Case, part string, verdict gate.Verdict, change float64) (judged []gate.Case) {
	for _, c := range old {
		one := gate.Case{ID: c.ID, Earlier: c, Verdict: gate.Same, Comparison: &gate.Comparison{Change: 0.01}}
		if strings.Contains(c.Name, part) {
			one.Verdict, one.Change = verdict, change
		}
		judged = append(judged, one)
	}
	return judged
}

func TestOnlyWhatWasShownToChangeCounts(t *testing.T) {
	const share = 1152.0 / (9504 + 1152) // the allreduces', as worked by hand
	old, w := cases(t, simple), stepOf(t, twoReplicas)
	for verdict, change := range map[gate.Verdict]float64{gate.Slower: 0.08, gate.Waived: 0.5, gate.Faster: -0.2} {
		impact := Impact(w, judge(old, "allreduce", verdict, change), old, nil)
		assert.InDelta(t, share*change, impact.Change(), 1e-9)
		require.Len(t, impact.Causes, 1)
		assert.Equal(t, "Collective/op=allreduce/bytes=1024/ranks=2/nodes=1", impact.Causes[0].Name)
		assert.InDelta(t, share*change, impact.Causes[0].Effect, 1e-9)
	}
	noisy := Impact(w, judge(old, "allreduce", gate.Noisy, 0.3), old, nil)
	assert.Zero(t, noisy.Change())
	assert.Contains(t, noisy.Caveats, "1 noisy case taken as unchanged")
	assert.Empty(t, Impact(w, judge(old, "sendrecv", gate.Slower, 0.3), old, nil).Causes)
}

func TestTheBestLayoutMoves(t *testing.T) {
	old := cases(t, simple)
	impact := Impact(stepOf(t, twoReplicas), judge(old, "allreduce", gate.Slower, 30), old, nil)
	assert.Equal(t, mlp.Layout{DP: 2, HP: 1, PP: 1, Microbatches: 1}, impact.BestBefore)
	assert.EqualValues(t, 2, impact.BestAfter.PP)
}

func TestAChangeReachesSizesThatWereNotMeasuredAgain(t *testing.T) {
	old := cases(t, simple+"BenchmarkCollective/op=allreduce/bytes=576/ranks=2/nodes=1 1 576 ns/op\n")
	impact := Impact(stepOf(t, twoReplicas), judge(old[2:3], "allreduce", gate.Slower, 1), old, nil)
	assert.InDelta(t, 1152e-9, impact.After-impact.Before, 1e-15)
	assert.Contains(t, impact.Caveats, "not compared: GEMM, pointwise")
}

func TestAStepWaitsForItsSlowestDevice(t *testing.T) {
	w, class := stepOf(t, twoReplicas), func(name string) []*result.Case { return cases(t, "class: "+name+"\n"+simple) }
	a, b := class("a"), class("b")
	slower, faster := judge(a, "GEMM", gate.Slower, 0.2), judge(a, "GEMM", gate.Faster, -0.2)
	assert.Equal(t, Impact(w, slower, a, nil), Impact(w, slices.Concat(faster, slower), a, nil))
	assert.Zero(t, Impact(w, slices.Concat(faster, judge(a, "", gate.Same, 0)), a, nil).Change())

	mixed := Impact(w, slices.Concat(faster, judge(b, "GEMM", gate.Slower, 0.2)), slices.Concat(a, b), nil)
	assert.Equal(t, "b", mixed.Class)
	assert.Equal(t, Impact(w, slower, a, nil).Change(), mixed.Change())
}

func TestWhyThereIsNoPrediction(t *testing.T) {
	old, w := cases(t, simple), stepOf(t, twoReplicas)
	assert.Contains(t, Impact(w, nil, old, nil).Obstacle, "was compared")
	assert.Contains(t, Impact(w, judge(old[3:], "", gate.Slower, 1), old, nil).Obstacle, "none of the kernels")
	logs := judge(old[2:], "", gate.Slower, 1)
	assert.Contains(t, Impact(w, logs, old[2:], nil).Obstacle, "the old side has no GEMM")
	assert.Positive(t, Impact(w, logs, old[2:], old[:1]).Change())
}

func TestWorkloads(t *testing.T) {
	const step = twoReplicas + "/layers=2/width=12/batch=12"
	w := stepOf(t, "memory=79.5,per_node=8/dtype=bfloat16/impl=cublas/"+twoReplicas)
	assert.Equal(t, step+"/impl=cublas/dtype=bfloat16/per_node=8/memory=79.5", fmt.Sprint(w))
	for extra, want := range map[string]string{
		"dtype=int8": `dtype is "int8"`, "impl=a b": `impl is "a b"`, "per_node=0": `per_node is "0"`, "memory=NaN": `memory is "NaN"`, "impl=a/impl=b": "repeated",
	} {
		_, err := workload.Parse(step + "/" + extra)
		assert.ErrorContains(t, err, want)
	}
}

func TestWhatIsNoEvidenceIsNotPriced(t *testing.T) {
	const huge = "BenchmarkCollective/op=allreduce/bytes=1073741824/ranks=2/nodes=1 1 1e9 ns/op\n"
	old, w := cases(t, simple+huge), stepOf(t, twoReplicas)
	far := Impact(w, judge(old[len(old)-1:], "allreduce", gate.Slower, 1), old, nil)
	assert.Equal(t, "none of the kernels that it uses was compared", far.Obstacle)
	assert.Contains(t, Impact(w, judge(old, "", gate.Noisy, 1), old, nil).Obstacle, "noisy")

	judged := judge(old, "allreduce", gate.Slower, 1)
	other := cases(t, "BenchmarkCollective/op=allreduce/bytes=576/ranks=2/nodes=1/inplace=true 1 1e6 ns/op\n")
	assert.Equal(t, Impact(w, judged, old, nil), Impact(w, judged, old, other))

	own := judge(cases(t, "BenchmarkTraining/"+w.Step.String()+"/ranks=2/nodes=1 1 1 ns/op\n"), "", gate.Slower, 0.5)
	assert.Equal(t, "the step itself was measured at +50.0% (slower)", Impact(w, append(own, judged...), old, nil).Caveats[0])
}
