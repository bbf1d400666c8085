package device

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCompare(t *testing.T) {
	nan := math.NaN()
	inf := math.Inf(1)
	for name, c := range map[string]struct {
		got, want          []float64
		relative, absolute float64
		err                string
	}{
		"within the relative":   {got: []float64{-109}, want: []float64{-100}, relative: 0.1},
		"within the absolute":   {got: []float64{-0.5}, want: []float64{0}, absolute: 0.5},
		"the same infinity":     {got: []float64{inf}, want: []float64{inf}},
		"outside":               {[]float64{1, 111, 5}, []float64{1, 100, 3}, 0.1, 0, "element 1 is 111, not 100; 2 of 3"},
		"a NaN":                 {[]float64{nan}, []float64{1}, 1, 1, "is NaN, not 1"},
		"a NaN wanted":          {[]float64{1}, []float64{nan}, 1, 1, "is 1, not NaN"},
		"two NaNs":              {[]float64{nan}, []float64{nan}, 1, 1, "is NaN, not NaN"},
		"an infinity wanted":    {[]float64{1}, []float64{inf}, 1, 1, "is 1, not +Inf"},
		"too short":             {[]float64{1}, []float64{1, 2}, 0, 0, "has 1 elements, and the reference 2"},
		"too long":              {[]float64{1, 2}, []float64{1}, 0, 0, "has 2 elements, and the reference 1"},
		"nothing":               {err: "no element"},
		"a NaN tolerance":       {[]float64{1}, []float64{1}, nan, 0, "must be finite"},
		"an infinite tolerance": {[]float64{1}, []float64{2}, 0, inf, "must be finite"},
	} {
		err := Compare(c.got, c.want, c.relative, c.absolute)
		if c.err == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.err, name)
		}
	}
}

func TestCompareNeitherRoundsNorOverflowsIntegers(t *testing.T) {
	assert.Error(t, Compare([]int64{1<<60 + 1}, []int64{1 << 60}, 0, 0))
	assert.Error(t, Compare([]int8{127}, []int8{-128}, 0, 1))
	assert.Error(t, Compare([]int8{0}, []int8{-128}, 0, 1))
	assert.NoError(t, Compare([]uint8{1}, []uint8{2}, 0, 1))
}
