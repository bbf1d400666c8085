package device

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestValuesAreRandomAndNeverZero(t *testing.T) {
	for _, format := range []Type{Float16, BFloat16, Float32, Float64} {
		const n = 100_000
		var sum, squares, correlation float64
		for i := range int64(n) {
			v := Value(format, 1, i)
			if v == 0 || math.Abs(v) >= 1 {
				t.Fatalf("element %d is %v", i, v)
			}
			sum += v
			squares += v * v
			correlation += v * Value(format, 2, i)
		}
		assert.InDelta(t, 0, sum/n, 0.01)
		assert.InDelta(t, 1.0/3, squares/n, 0.01)
		assert.InDelta(t, 0, correlation/n, 0.01)
	}
}

func TestAnIndexThatWrapsAt32BitsReadsAnotherValue(t *testing.T) {
	assert.NotEqual(t, Value(Float64, 1, 5), Value(Float64, 1, 5+1<<32))
}

func TestSliceStaysInside(t *testing.T) {
	b := Buffer{Addr: 256, Size: 16}
	assert.Equal(t, Buffer{Addr: 264, Size: 8}, b.Slice(8, 8))
	assert.Panics(t, func() { b.Slice(9, 8) })
	assert.Panics(t, func() { b.Slice(math.MaxInt64, 8) })
}
