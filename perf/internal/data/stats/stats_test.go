package stats

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMedians(t *testing.T) {
	values := []float64{9, 1, 4, 2}
	assert.InDelta(t, 3, Median(values), 1e-12)
	assert.Equal(t, 2.0, LowMedian(values))
	assert.InDelta(t, 0.5, Spread(values), 1e-12)
	assert.Equal(t, []float64{9, 1, 4, 2}, values, "they keep their order")

	assert.Equal(t, 7.0, Median([]float64{7}))
	assert.True(t, math.IsNaN(Median(nil)))
	assert.True(t, math.IsNaN(LowMedian(nil)))
}
