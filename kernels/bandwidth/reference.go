//go:build linux && cgo

package bandwidth

import (
	"fmt"
	"math"

	"github.com/kernelgate/kernelgate/perf/device"
)

// The seeds of the arrays. The output z starts random too, so that a lost store shows.
const (
	seedX = 1
	seedY = 2
	seedZ = 3
)

// term is the formula's value for element i of the inputs.
func (s stream) term(i int64) float64 {
	return s.formula(device.Value(device.Float64, seedX, i), device.Value(device.Float64, seedY, i))
}

// verifyEach checks every element of z. The comparison is exact: the inputs have only
// 31 significant bits, so axpy, copy and triad never round.
func (s stream) verifyEach(d device.Device, z device.Buffer) error {
	n := z.Size / 8
	chunk := make([]float64, min(n, 1<<16))
	for first := int64(0); first < n; first += int64(len(chunk)) {
		got := chunk[:min(int64(len(chunk)), n-first)]
		if err := device.Floats(d, got, z, device.Float64, first); err != nil {
			return err
		}
		for i, v := range got {
			if want := s.term(first + int64(i)); v != want {
				return fmt.Errorf("element %d of %d is %v, not %v", first+int64(i), n, v, want)
			}
		}
	}
	return nil
}

// verifySum checks that the partial sums add up to the sum of n terms.
func (s stream) verifySum(d device.Device, partials device.Buffer, n int64) error {
	parts := make([]float64, partials.Size/8)
	if err := device.Floats(d, parts, partials, device.Float64, 0); err != nil {
		return err
	}
	var got, want, magnitude float64
	for _, part := range parts {
		got += part
	}
	for i := range n {
		term := s.term(i)
		want += term
		magnitude += math.Abs(term)
	}
	// With random signs, rounding stays far below this in any order of adding.
	tolerance := 64 * device.Float64.Epsilon() * magnitude
	if !(math.Abs(got-want) <= tolerance) { // so that NaN fails too
		return fmt.Errorf("the sum of %d terms is %v, not %v", n, got, want)
	}
	return nil
}
