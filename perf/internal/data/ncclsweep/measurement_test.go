package ncclsweep

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const header = "collective,size_bytes,algorithm,protocol,channels,nodes,ranks,pipeOps,regBuff,cost_metric,bandwidth_gbps,latency_us\n"

func TestColumns(t *testing.T) {
	const text = header + "AllReduce,1024,tree,ll,4,2,16,3,1,0.15,45.2,12.5\n"
	rows, err := Read(strings.NewReader(text), "t")
	require.NoError(t, err)
	assert.Equal(t, []Measurement{{"AllReduce", 1024, "tree", "ll", 4, 2, 16, 3, 1, 0.15, 45.2, 12.5, false, 2}}, rows)
	var out strings.Builder
	require.NoError(t, Write(&out, rows))
	assert.Equal(t, text, out.String())
}

func TestImpossibleRows(t *testing.T) {
	for row, want := range map[string]string{
		"reduce,-8,ring,ll,2,1,8,-1,-1,,,1":  "t:2: size_bytes -8 is negative",
		"reduce,8K,ring,ll,2,1,8,-1,-1,,,1":  `t:2: size_bytes "8K" is not a number`,
		"reduce,8,ring,ll,-2,1,8,-1,-1,,,1":  "t:2: channels -2 is out of range",
		"reduce,8,ring,ll,2,0,8,-1,-1,,,1":   "t:2: nodes and ranks must be positive",
		"reduce,8,ring,ll,2,1,,-1,-1,,,1":    "t:2: ranks is empty",
		"reduce,8,ring,ll,2,1,8,-1,2,,,1":    "t:2: regBuff 2 is not 0, 1 or -1",
		"reduce,8,ring,ll,2,1,8,-1,-1,,,1ms": `t:2: latency_us "1ms" is not a number`,
	} {
		_, err := Read(strings.NewReader(header+row), "t")
		assert.ErrorContains(t, err, want)
	}
}
