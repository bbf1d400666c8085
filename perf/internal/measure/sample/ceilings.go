package sample

import "fmt"

// Ceilings are a device's measured limits.
type Ceilings struct {
	Bandwidth float64 // bytes a second to and from main memory
	Float32   float64 // flops a second, without tensor cores
	Float64   float64
	Launch    float64 // seconds between launches of an empty kernel
}

// A Peak is a kernel that measures a ceiling.
type Peak struct {
	Rate   *float64 // Peaks raises it to the best Work a second that it sees
	Work   float64  // bytes or flops in one call of Launch
	Launch func() error
}

// Peaks times each kernel several times. It goes round the kernels in turn, so that each has
// a chance to meet the machine at its best.
func Peaks(c Clock, plan Plan, peaks ...Peak) error {
	const passes = 4
	batchSizes := make([]int, len(peaks))
	for pass := range passes {
		for i, p := range peaks {
			if pass == 0 {
				size, _, err := warmUp(c, plan, p.Launch)
				if err != nil {
					return fmt.Errorf("measure ceilings: %w", err)
				}
				batchSizes[i] = size
			}
			t, err := timeBatch(c, batchSizes[i], p.Launch)
			if err != nil {
				return fmt.Errorf("measure ceilings: %w", err)
			}
			rate := p.Work * float64(batchSizes[i]) / t.Elapsed.Seconds()
			*p.Rate = max(*p.Rate, rate)
		}
	}
	return nil
}
