package plan

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

var published = mlp.Model{Layers: 64, Width: 8192, Batch: 8192}

func search(t testing.TB, p *Profile, q Question) *Plan {
	answer, err := p.Search(q)
	require.NoError(t, err)
	return answer
}

// agree checks every row of a grid search, and returns its best.
func agree(t *testing.T, profile, csv string, tolerance float64) (best mlp.Layout) {
	rates := map[mlp.Layout]float64{}
	for _, line := range strings.Fields(csv) {
		var l mlp.Layout
		var rate float64
		if _, err := fmt.Sscanf(line, "%d,%d,%d,%d,%g", &l.DP, &l.HP, &l.PP, &l.Microbatches, &rate); err == nil {
			rates[l] = rate
			if rate > rates[best] {
				best = l
			}
		}
	}
	estimates := search(t, Builtin(profile, 0), Question{Model: published, Devices: 16}).Estimates
	require.Len(t, rates, 111)
	require.Len(t, estimates, 111)
	for _, e := range estimates {
		assert.InEpsilon(t, rates[e.Layout], e.Rate(), tolerance, e.Layout)
		assert.InDelta(t, 1, e.Compute+e.Communication+e.Bubble, 1e-9)
	}
	assert.Equal(t, best, estimates[0].Layout)
	return best
}

func TestThePublishedGrid(t *testing.T) {
	csv, err := os.ReadFile("../../../../baselines/published/parallel-grid.csv")
	require.NoError(t, err)
	assert.Equal(t, mlp.Layout{DP: 4, HP: 4, PP: 1, Microbatches: 1}, agree(t, "distir", string(csv), 0.03))
}

func TestSharedSecondImplementation(t *testing.T) {
	folder := os.Getenv("KERNELGATE_SHARED")
	if folder == "" {
		t.Skip("KERNELGATE_SHARED is not set")
	}
	for profile, accidents := range map[string]string{"distir": "True", "distir-corrected": "False"} {
		python := exec.Command("python3", "-B", "-c",
			fmt.Sprintf("import layout_model as m\nfor c in m.grid(): print(*c, m.event_model(*c, %s, %[1]s, False), sep=',')", accidents))
		python.Dir = folder
		csv, err := python.Output()
		require.NoError(t, err)
		agree(t, profile, string(csv), 1e-9)
	}
}

func cases(t testing.TB, text string) []*result.Case {
	set, err := result.Read(strings.NewReader(text), "f")
	require.NoError(t, err)
	return set.Cases
}

func measured(t testing.TB, text string, o workload.Options) *Profile {
	p, err := Measured("f", cases(t, text), o)
	require.NoError(t, err)
	return p
}

func gemmLine(m, n, k int64, nanoseconds float64) string {
	return fmt.Sprintf("BenchmarkGEMM/impl=native/dtype=float32/m=%d/n=%d/k=%d/batch=1 1 %v ns/op\n", m, n, k, nanoseconds)
}

// simple takes a nanosecond to multiply two numbers, and one to move a byte.
var simple = gemmLine(8, 8, 8, 512) + `BenchmarkBandwidth/op=axpy/bytes=960 1 960 ns/op
BenchmarkCollective/op=allreduce/bytes=1024/ranks=2/nodes=1 1 1024 ns/op
BenchmarkCollective/op=sendrecv/bytes=1024/ranks=2/nodes=1 1 1024 ns/op
`

func TestStepsWorkedByHand(t *testing.T) {
	const w, product, pass = 12, 12 * 12 * 12, 4 * 12 * 12 // a whole layer, with the whole batch
	const forward, backward, transfer = (product + 2*pass) / 2, (2*product + 3*pass) / 2, pass / 2
	for layout, want := range map[mlp.Layout][3]float64{ // compute, communication, bubble
		{DP: 1, HP: 1, PP: 1, Microbatches: 1}: {2*(3*product+5*pass) + 5*pass, 0, 0},
		{DP: 2, HP: 1, PP: 1, Microbatches: 1}: {3*product + 5*pass + 5*pass/2, 2 * pass, 0},
		{DP: 1, HP: 2, PP: 1, Microbatches: 1}: {3*product + 5*pass*3/2 + 5*pass, 2 * pass, 0},
		// The last stage starts after one forward pass and never waits; the first ends one backward pass later.
		{DP: 1, HP: 1, PP: 2, Microbatches: 2}: {2*(forward+backward) + 3*pass + 5*pass/2, 3 * transfer, forward + backward + 3*pass + 5*pass/2},
	} {
		e := search(t, measured(t, simple, workload.Options{}), Question{mlp.Model{Layers: 2, Width: w, Batch: w}, 2, layout}).Estimates[0]
		for i, share := range []float64{e.Compute, e.Communication, e.Bubble} {
			assert.InDelta(t, want[i], share*e.Seconds*1e9, 1e-6, "%s: part %d", layout, i)
		}
	}
}

func TestTheShortcutThroughASettledPipelineIsExact(t *testing.T) {
	sim := measured(t, simple, workload.Options{}).newSimulator()
	rapid.Check(t, func(t *rapid.T) {
		s := mlp.Step{Layout: mlp.Layout{DP: 1, HP: 1, PP: rapid.Int64Range(1, 12).Draw(t, "pp"), Microbatches: rapid.Int64Range(1, 90).Draw(t, "microbatches")}}
		seconds := rapid.Float64Range(0.01, 10)
		draw := func(name string) work { return work{compute: seconds.Draw(t, name)} }
		c := costs{forward: draw("forward"), backward: draw("backward"), loss: draw("loss"), accumulate: draw("accumulate"), gradients: draw("gradients")}
		c.links = rapid.SliceOfN(seconds, int(s.PP-1), int(s.PP-1)).Draw(t, "links")
		whole := sim.simulate(s, c, s.Microbatches, nil)
		short := sim.simulate(s, c, microbatchesToSettle(s.Layout), nil)
		assert.InEpsilon(t, whole.Seconds, short.Seconds, 1e-9)
		assert.InDelta(t, whole.Bubble, short.Bubble, 1e-9)
	})
}

func TestWithFreeTransfersTheBubbleIsTheTextbooks(t *testing.T) {
	s := mlp.Step{Layout: mlp.Layout{DP: 1, HP: 1, PP: 8, Microbatches: 40}}
	e := measured(t, simple, workload.Options{}).newSimulator().simulate(s, costs{forward: work{compute: 1}, backward: work{compute: 2}, links: make([]float64, 7)}, 40, nil)
	assert.InDelta(t, 3*(40+7), e.Seconds, 1e-9)
	assert.InDelta(t, 7.0/47, e.Bubble, 1e-9)
}

func TestEveryLayoutIsListedOrCounted(t *testing.T) {
	q := Question{Model: mlp.Model{Layers: 6, Width: 30, Batch: 12}, Devices: 7}
	var want, got []mlp.Layout
	for i := range int64(7 * 7 * 7 * 12) {
		l := mlp.Layout{DP: 1 + i%7, HP: 1 + i/7%7, PP: 1 + i/49%7, Microbatches: 1 + i/343}
		if l.Ranks() <= 7 && (l.PP == 1) == (l.Microbatches == 1) && (mlp.Step{Layout: l, Model: q.Model}).Check() == nil {
			want = append(want, l)
		}
	}
	all := search(t, measured(t, simple, workload.Options{}), q)
	for i, e := range all.Estimates {
		got = append(got, e.Layout)
		assert.GreaterOrEqual(t, e.Seconds, all.Estimates[max(i-1, 0)].Seconds)
	}
	assert.ElementsMatch(t, want, got)
	assert.Zero(t, all.TooBig)

	small := search(t, measured(t, "class: a-132sm-40gib\n"+simple, workload.Options{Optimizer: workload.NoOptimizer}), Question{Model: published, Devices: 1})
	assert.Equal(t, 2, small.TooBig)
	require.Len(t, small.Estimates, 1)
	assert.EqualValues(t, 4, small.Estimates[0].Microbatches)
	assert.LessOrEqual(t, small.Estimates[0].GiB, 40.0)
}

func TestItsOwnCasesMakeAProfileExact(t *testing.T) {
	q, o := Question{Model: mlp.Model{Layers: 12, Width: 60, Batch: 36}, Devices: 12}, workload.Options{PerNode: 4}
	names, err := measured(t, "BenchmarkOther 1 1 ns/op\n", o).Cases(q)
	require.NoError(t, err)
	for _, e := range search(t, measured(t, "Benchmark"+strings.Join(names, " 1 100 ns/op\nBenchmark")+" 1 100 ns/op\n", o), q).Estimates {
		assert.Empty(t, e.Guesses, e.Layout)
	}
}

func TestTheTimelineIsTheEstimates(t *testing.T) {
	q := Question{mlp.Model{Layers: 8, Width: 16, Batch: 16}, 16, mlp.Layout{DP: 2, HP: 2, PP: 4, Microbatches: 8}}
	for _, p := range []*Profile{measured(t, simple, workload.Options{}), Builtin("distir", 0)} {
		answer := search(t, p, q)
		spans, _ := answer.Timeline()
		ends := make([]float64, 4)
		for _, s := range spans {
			assert.GreaterOrEqual(t, s.Start, ends[s.Stage])
			ends[s.Stage] = s.End
		}
		assert.InEpsilon(t, answer.Estimates[0].Seconds, slices.Max(ends), 1e-9)
	}
}

func BenchmarkSearch(b *testing.B) {
	p := measured(b, simple+"BenchmarkCollective/op=allreduce/bytes=1024/ranks=16/nodes=2 1 9000 ns/op\nBenchmarkCollective/op=sendrecv/bytes=1024/ranks=16/nodes=2 1 9000 ns/op\n", workload.Options{})
	for _, model := range []mlp.Model{published, {Layers: 120, Width: 15360, Batch: 30720}} {
		b.Run(model.String(), func(b *testing.B) {
			for b.Loop() {
				search(b, p, Question{Model: model, Devices: 4096})
			}
		})
	}
}
