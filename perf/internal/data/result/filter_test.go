package result

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestANameMayStartInLowerCase(t *testing.T) {
	const text = `Benchmarking...
Benchmarking 4 2 GPUs
Benchmarks: 3 1.5 seconds
Benchmarksuite 3 of 4 is done
Benchmarksaxpy/n=1024 100 898.6 GB/s
Benchmarked	1	5 ns/op	0 allocs/op
`
	set, err := Read(strings.NewReader(text), "f")
	require.NoError(t, err)
	assert.Equal(t, []string{"saxpy/n=1024", "ed"}, set.Names())
	assert.Equal(t, []float64{898.6}, set.Cases[0].Values(ByteRate))

	_, err = Read(strings.NewReader(text+"Benchmarksaxpy/n=1024 100 89"), "f")
	assert.ErrorContains(t, err, "f:7: the file is cut off in a result line")
}
