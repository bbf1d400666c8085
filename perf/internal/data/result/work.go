package result

import (
	"fmt"
	"math"
	"slices"
)

// Work returns c's count of Flops or Bytes, or 0 if it has none. Samples that
// disagree are an error.
func (c *Case) Work(unit string) (float64, error) {
	values := c.Values(unit)
	if len(values) == 0 {
		return 0, nil
	}
	least := slices.Min(values)
	most := slices.Max(values)
	if least != most {
		return 0, fmt.Errorf("its samples did different work: %.0f and %.0f %s", least, most, unit)
	}
	return values[0], nil
}

// Rate is c's flop rate if a launch takes that many nanoseconds. For a case that does at
// most one flop for two bytes, it is the byte rate. A case without work counts has no rate.
func (c *Case) Rate(nanoseconds float64) (Value, bool) {
	flops, _ := c.Work(Flops) // counts that disagree give 0
	bytes, _ := c.Work(Bytes)
	if 2*flops > bytes {
		return Value{flops / nanoseconds, FlopRate}, true
	}
	return Value{bytes / nanoseconds, ByteRate}, bytes > 0
}

// SameWork returns an error if two cases both count their work, and the counts differ.
func SameWork(before, after *Case) error {
	for _, unit := range []string{Flops, Bytes} {
		was, err := before.Work(unit)
		if err != nil {
			return err
		}
		is, err := after.Work(unit)
		if err != nil {
			return err
		}
		tolerance := before.Rounding*was + after.Rounding*is
		agree := math.Abs(was-is) <= tolerance // false for NaN
		if !agree && len(before.Values(unit)) > 0 && len(after.Values(unit)) > 0 {
			return fmt.Errorf("its work changed from %.0f to %.0f %s", was, is, unit)
		}
	}
	return nil
}
