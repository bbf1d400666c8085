package device

import (
	"errors"
	"fmt"
	"math"
)

// Compare returns an error unless got and want have the same length, and for every element
//
//	|got - want| <= relative*|want| + absolute
//
// A NaN on either side fails, and an infinity matches only itself. Two empty slices fail
// too, since they show nothing.
func Compare[T Number](got, want []T, relative, absolute float64) error {
	switch {
	case !isTolerance(relative) || !isTolerance(absolute):
		return fmt.Errorf("the tolerances are %v and %v; each must be finite and not negative", relative, absolute)
	case len(got) != len(want):
		return fmt.Errorf("the result has %d elements, and the reference %d", len(got), len(want))
	case len(got) == 0:
		return errors.New("there is no element to compare")
	}
	first := 0
	wrong := 0
	for i := range got {
		if isClose(got[i], want[i], relative, absolute) {
			continue
		}
		if wrong == 0 {
			first = i
		}
		wrong++
	}
	if wrong > 0 {
		return fmt.Errorf("element %d is %v, not %v; %d of %d are outside the tolerance", first, got[first], want[first], wrong, len(got))
	}
	return nil
}

func isTolerance(x float64) bool { return x >= 0 && !math.IsInf(x, 1) }

func isClose[T Number](got, want T, relative, absolute float64) bool {
	if got == want {
		return true
	}
	// Subtracting in T keeps the low bits of a large integer. With opposite signs it could overflow.
	low := min(got, want)
	high := max(got, want)
	distance := float64(high - low)
	if low < 0 && high >= 0 {
		distance = float64(high) - float64(low)
	}
	return !math.IsInf(distance, 1) && distance <= relative*math.Abs(float64(want))+absolute
}
