package tuner

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
)

func FuzzRead(f *testing.F) {
	f.Add("collective,size_bytes,algorithm,protocol,channels,nodes,ranks,pipeOps,regBuff,cost_metric,bandwidth_gbps,latency_us\n" +
		"reduce,8,tree,ll,2,1,8,-1,-1,,,1\nreduce,8,ring,ll,-1,1,8,-1,-1,0.5,inf,2\n")
	f.Fuzz(func(t *testing.T, text string) {
		rows, err := ncclsweep.Read(strings.NewReader(text), "t")
		if err != nil {
			return
		}
		if conf, _, err := Generate(rows, usual); err == nil {
			require.Zero(t, review(t, conf, rows).Stale)
		}
	})
}

func TestSharedSample(t *testing.T) {
	shared := os.Getenv("KERNELGATE_SHARED")
	if shared == "" {
		t.Skip("KERNELGATE_SHARED does not name a folder of real result files")
	}
	load := func(path string) string {
		data, err := os.ReadFile(filepath.Join(shared, path))
		require.NoError(t, err)
		return string(data)
	}
	published, err := ReadConf(strings.NewReader(load("corpus/tuner/nccl_tuner.conf")), "nccl_tuner.conf")
	require.NoError(t, err)
	lines := strings.Fields(published.String())
	require.Len(t, lines, 9)
	cell := func(row, column int) string { return strings.Split(lines[row-1], ",")[column-1] }
	assert.Equal(t, []string{"65536", "ring", "4294967295"}, []string{cell(1, 3), cell(5, 4), cell(9, 3)})

	for _, path := range []string{"tables/collective-tuning.txt", "corpus/tuner/sample_performance_data.csv"} {
		rows, err := ncclsweep.Read(strings.NewReader(load(path)), path)
		require.NoError(t, err)
		require.Len(t, rows, 23)
		rules, warnings := generate(t, usual, rows)
		assert.Equal(t, []string{
			"allreduce,0,16896,ring,simple,4,1,8",
			"allreduce,16897,540672,ring,ll128,8,1,8",
			"allreduce,540673,max,nvls,simple,16,1,8",
		}, rules[:3])
		require.Len(t, warnings, 1)
		assert.Contains(t, warnings[0], "NCCL cannot run tree/simple for broadcast")

		conf, _, err := Generate(rows, usual)
		require.NoError(t, err)
		assert.Equal(t, Review{Current: 10}, review(t, conf, rows))

		example := review(t, load("corpus/tuner/nccl_tuner.conf"), rows)
		assert.Equal(t, 9, example.Unjudged)
		assert.Equal(t, 4, strings.Count(strings.Join(example.Findings, "\n"), "channels -1"))
	}
}
