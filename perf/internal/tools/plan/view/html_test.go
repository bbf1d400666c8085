package view

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
	"github.com/kernelgate/kernelgate/perf/internal/tools/plan"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

func planOf(t *testing.T, step string) *plan.Plan {
	set, err := result.Read(strings.NewReader(`BenchmarkGEMM/impl=native/dtype=float32/m=8/n=8/k=8/batch=1 1 512 ns/op
BenchmarkCollective/op=allreduce/bytes=1024/ranks=2/nodes=1 1 1024 ns/op
BenchmarkCollective/op=sendrecv/bytes=1024/ranks=2/nodes=1 1 1024 ns/op
`), "f")
	require.NoError(t, err)
	profile, err := plan.Measured("<script>\x1b", set.Cases, workload.Options{})
	require.NoError(t, err)
	s, err := mlp.Parse(step)
	require.NoError(t, err)
	answer, err := profile.Search(plan.Question{Model: s.Model, Devices: s.Ranks(), Layout: s.Layout})
	require.NoError(t, err)
	return answer
}

func TestTheTimelineHasEveryTask(t *testing.T) {
	drawn, classes := newTimeline(planOf(t, "dp=2/hp=2/pp=2/microbatches=4/layers=8/width=16/batch=16")), map[string]int{}
	for _, b := range drawn.Boxes {
		classes[b.Class]++
		assert.LessOrEqual(t, b.X+b.W, laneLeft+laneWidth+0.02)
	}
	assert.Equal(t, map[string]int{"forward": 8, "backward": 8, "within": 32, "talk": 2*5 + 2}, classes)
	assert.Empty(t, drawn.Remarks)
}

func TestALongPipelineIsAbridged(t *testing.T) {
	drawn := newTimeline(planOf(t, "dp=1/hp=1/pp=64/microbatches=4096/layers=64/width=16/batch=4096"))
	assert.Equal(t, "stage 63", drawn.Lanes[31].Text)
	assert.Contains(t, fmt.Sprint(drawn.Remarks), "66 of the 4096 microbatches are drawn")
}

func TestAFilesNameStaysText(t *testing.T) {
	for _, format := range Formats {
		var out strings.Builder
		_, err := Write(&out, planOf(t, "dp=1/hp=1/pp=1/microbatches=1/layers=1/width=1/batch=1"), format, 0)
		require.NoError(t, err)
		assert.NotRegexp(t, "\x1b|NaN|ZgotmplZ|https?:", out.String())
		assert.Equal(t, format == "text", strings.Contains(out.String(), "<script>"))
	}
}
