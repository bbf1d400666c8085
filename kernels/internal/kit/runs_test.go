package kit

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRunsCoverBothEndsWithinTheBudget(t *testing.T) {
	for _, n := range []int64{1, 255, 4096, 4097, 5000, 1<<33 + 5} {
		var end, total int64
		for first, length := range Runs(n, 4096) {
			require.GreaterOrEqual(t, first, end)
			require.True(t, total > 0 || first == 0)
			end = first + length
			total += length
		}
		assert.Equal(t, n, end)
		assert.Equal(t, min(n, 4096), total)
	}
}
