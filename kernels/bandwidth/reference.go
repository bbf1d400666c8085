//go:build linux && cgo

package bandwidth

import (
	"fmt"
	"math"

	"github.com/kernelgate/kernelgate/perf/device"
)

// The seeds of the arrays. The output starts random too, so a lost store shows.
const seedX, seedY, seedZ = 1, 2, 3

func (s stream) term(i int64) float64 {
	return s.formula(device.Value(device.Float64, seedX, i), device.Value(device.Float64, seedY, i))
}

// verifyEach checks every element of z. The inputs have 31 bits, so no formula
// that is stored rounds.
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
	if tolerance := 64 * device.Float64.Epsilon() * magnitude; !(math.Abs(got-want) <= tolerance) {
		return fmt.Errorf("the sum of %d terms is %v, not %v", n, got, want)
	}
	return nil
}
