package plan

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

func priceOf(p *Profile, o op) (nanoseconds float64, reason string) {
	pr := p.lookUp(o)
	if pr.guess != nil {
		reason = pr.guess.Reason
	}
	return 1e9 * pr.seconds, reason
}

var suiteShapes = []shape{{256, 256, 256}, {512, 512, 512}, {1024, 1024, 1024}, {2048, 2048, 2048}, {2304, 1024, 768}, {768, 1024, 768}, {3072, 1024, 768}, {768, 1024, 3072}}

func TestAThinGEMMPaysForItsMatricesAndItsLaunch(t *testing.T) {
	truth := func(s shape) float64 { return termsOf(s).dot(terms{4e-5, 4e-3, 5000}) }
	var text string
	for _, s := range suiteShapes {
		text += gemmLine(s[0], s[1], s[2], truth(s))
	}
	for s, want := range map[shape]string{
		{512, 512, 512}: "", {600, 700, 800}: "", {16, 16, 256}: "m is below the measured 256, n is below the measured 256",
		{8192, 256, 512}: "m is above the measured 3072", {3072, 2048, 3072}: "m×n×k is above the measured 8589934592",
	} {
		nanoseconds, reason := priceOf(measured(t, text, workload.Options{}), op{shape: s})
		assert.InEpsilon(t, truth(s), nanoseconds, 1e-6, s)
		assert.Equal(t, want, reason)
	}
}

func TestNoiseIsNotTakenForATrend(t *testing.T) {
	var text string
	for i, s := range suiteShapes {
		text += gemmLine(s[0], s[1], s[2], termsOf(s)[0]*(1.1-0.2*float64(i%2)))
	}
	nanoseconds, _ := priceOf(measured(t, text, workload.Options{}), op{shape: shape{16, 16, 16}})
	assert.InEpsilon(t, 16*16*16, nanoseconds, 0.1)
}

func TestCollectivesOfOtherSizesAndWorlds(t *testing.T) {
	var text string
	for _, bytes := range []int{1000, 4000, 16000} { // a latency of 300 ns
		text += fmt.Sprintf("BenchmarkCollective/op=allreduce/bytes=%d/ranks=8/nodes=1 1 %d ns/op\n", bytes, 300+bytes*7/4)
		text += fmt.Sprintf("BenchmarkCollective/op=allreduce/bytes=%d/ranks=8/nodes=1/algo=tree/proto=ll/channels=1 1 1 ns/op\n", bytes)
		text += fmt.Sprintf("BenchmarkCollective/op=allreduce/bytes=%d/ranks=16/nodes=2 1 1 ns/op\n", bytes)
		text += fmt.Sprintf("BenchmarkCollective/op=allreduce/bytes=%d/ranks=16/nodes=2/inplace=true 1 %d ns/op\n", bytes, bytes*15)
	}
	p := measured(t, text, workload.Options{})
	assert.EqualValues(t, 8, p.PerNode)
	for _, c := range []struct {
		bytes       int64
		world       world
		nanoseconds float64
		reason      string
	}{
		{4000, world{8, 1}, 7300, ""},
		{2000, world{8, 1}, 3868.46, ""},
		{4, world{8, 1}, 307, "smaller than any measured size"},
		{32000, world{8, 1}, 56300, "larger than any measured size"},
		{4000, world{2, 1}, 100 + 4000, "measured on ranks=8/nodes=1"},
		{4000, world{32, 4}, 4000 * 15.5, "measured on ranks=16/nodes=2"},
		{4000, world{2, 2}, 4000 * 8 * 8, "measured on ranks=16/nodes=2"}, // an eighth of the links
	} {
		nanoseconds, reason := priceOf(p, op{kind: allreduce, elements: c.bytes / 4, world: c.world})
		assert.InDelta(t, c.nanoseconds, nanoseconds, 0.01, c)
		assert.Equal(t, c.reason, reason)
	}
}

func TestGroupsOnNodes(t *testing.T) {
	at := func(dp, hp, pp, perNode int64) placement {
		return placement{mlp.Layout{DP: dp, HP: hp, PP: pp}, perNode}
	}
	assert.Equal(t, world{4, 1}, at(4, 4, 4, 8).acrossWidth())
	assert.Equal(t, world{3, 2}, at(4, 3, 1, 8).acrossWidth())
	assert.Equal(t, world{16, 2}, at(1, 16, 1, 8).acrossWidth())
	assert.Equal(t, world{4, 4}, at(4, 4, 4, 8).acrossBatch())
	assert.Equal(t, world{8, 2}, at(8, 2, 1, 8).acrossBatch())
	assert.Equal(t, world{64, 1}, at(64, 2, 1, 0).acrossBatch())
	assert.Equal(t, []world{{2, 1}, {2, 2}, {2, 1}}, []world{at(4, 4, 4, 8).link(0), at(4, 4, 4, 8).link(1), at(4, 4, 4, 8).link(2)})
}

func TestACPURankHasOneThread(t *testing.T) {
	four, one := "backend: cpu\nthreads: 4\n"+gemmLine(8, 8, 8, 100), "threads: 1\n"+gemmLine(8, 8, 8, 300)
	rank, alone := op{shape: shape{8, 8, 8}}, op{shape: shape{8, 8, 8}, alone: true}
	nanoseconds, reason := priceOf(measured(t, four, workload.Options{}), rank)
	assert.InDelta(t, 400, nanoseconds, 1e-6)
	assert.Equal(t, "scaled from 4 threads to one", reason)
	for o, want := range map[op]float64{rank: 300, alone: 100} {
		nanoseconds, reason = priceOf(measured(t, four+one, workload.Options{}), o)
		assert.InDelta(t, want, nanoseconds, 1e-6)
		assert.Empty(t, reason)
	}
}

func TestWhichNamesAProfileTakes(t *testing.T) {
	const collective = "Collective/op=allreduce/bytes=8/"
	for name, want := range map[string]bool{
		"GEMM/impl=native/dtype=float32/m=1/n=2/k=3/batch=1":   true,
		"GEMM/impl=native/dtype=float32/m=1/n=2/k=3/batch=2":   false,
		"GEMM/impl=native/dtype=complex64/m=1/n=2/k=3/batch=1": false,
		"GEMM/impl=a-b/dtype=float32/m=1/n=2/k=3/batch=1":      false,
		"GEMM/impl=native/dtype=float32/m=0/n=2/k=3/batch=1":   false,
		"GEMM/impl=native/dtype=float32/n=2/m=1/k=3/batch=1":   false,
		"Bandwidth/op=triad/bytes=999999999999999":             true,
		"Bandwidth/op=triad/bytes=1000000000000000":            false,
		"Bandwidth/op=triad/bytes=08":                          false,
		"Bandwidth/op=triad/bytes=8/more=1":                    false,
		"Bandwidth/op=dot/bytes=8":                             false,
		collective + "ranks=2/nodes=2":                         true,
		collective + "ranks=2/nodes=1/inplace=true/dtype=half": true,
		collective + "ranks=2/nodes=1/inplace":                 false,
		collective + "ranks=2/nodes=1/algo=tree":               false,
		collective + "ranks=2/nodes=3":                         false,
		collective + "ranks=2/nodes=0":                         false,
		collective + "ranks=1/nodes=1":                         false,
		collective + "ranks=2":                                 false,
	} {
		_, _, got := classify(name)
		assert.Equal(t, want, got, name)
	}
}

func TestRefusals(t *testing.T) {
	q := Question{Model: mlp.Model{Layers: 2, Width: 8, Batch: 8}, Devices: 2}
	for want, p := range map[string]*Profile{
		"f has no sendrecv and no allreduce; measure with kernelgate run --case Collective/op=sendrecv/bytes=128/ranks=2/nodes=1 and": measured(t, gemmLine(8, 8, 8, 1), workload.Options{}),
		"no allreduce across nodes; measure with mpirun -np 2 kernelgate run --case":                                                  measured(t, simple, workload.Options{PerNode: 1}),
		"no GEMM of impl=cublas and dtype=bfloat16 (only native float32)":                                                             measured(t, simple, workload.Options{Dtype: "bfloat16"}),
		"no layout fits in 1e-09 GiB": measured(t, simple, workload.Options{Memory: 1e-9}),
	} {
		_, err := p.Search(q)
		assert.ErrorContains(t, err, want)
	}
	_, err := Measured("f", cases(t, "class: a\n"+simple+"class: b\n"+simple), workload.Options{})
	require.ErrorContains(t, err, "f mixes the classes a and b")
}
