package optimizer

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
)

func TestTheSuiteHasThePublishedTableAndEveryNameParses(t *testing.T) {
	target := perf.Target{Backend: device.CUDA, World: comm.World{Ranks: 64, Nodes: 4, Launched: true}}
	work := map[string]perf.Work{}
	for _, c := range cases(target) {
		parsed, err := parse(target, c.Name)
		require.NoError(t, err)
		require.Equal(t, c.Name, parsed.Name)
		work[c.Name] = c.Work
	}
	for _, schedule := range []string{"baseline", "allreduce", "sharded", "fused"} {
		for n := int64(1 << 10); n <= 1<<30; n *= 2 {
			assert.Equal(t, perf.Work{Bytes: 4 * n, Bus: 2 * 63.0 / 64}, work[fmt.Sprintf("op=adam/schedule=%s/dtype=float32/n=%d/ranks=64/nodes=4", schedule, n)])
		}
	}
	assert.EqualValues(t, int64(28)<<30, work["op=adam/schedule=local/dtype=float32/n=1073741824/ranks=1/nodes=1"].Bytes)
	assert.EqualValues(t, 26<<10, work["op=adam/schedule=local/dtype=mixed/n=1024/ranks=1/nodes=1"].Bytes)
	assert.EqualValues(t, 40<<10, work["op=lamb/schedule=local/dtype=float32/n=1024/ranks=1/nodes=1"].Bytes)
}

func TestBadNamesAreExplained(t *testing.T) {
	for name, want := range map[string]string{
		"op=sgd/schedule=local/dtype=float32/n=4/ranks=1/nodes=1":    "expected op=adam|lamb",
		"op=adam/schedule=local/dtype=float32/n=0/ranks=1/nodes=1":   "n must be",
		"op=adam/schedule=local/dtype=float32/n=4/ranks=2/nodes=1":   "schedule=local has ranks=1",
		"op=adam/schedule=fused/dtype=float32/n=4/ranks=1/nodes=1":   "at least 2 ranks",
		"op=adam/schedule=overlap/dtype=float32/n=4/ranks=2/nodes=1": "needs GPUs",
	} {
		_, err := parse(perf.Target{Backend: device.CPU}, name)
		assert.ErrorContains(t, err, want, name)
	}
}
