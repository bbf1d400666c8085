package sample

import "github.com/kernelgate/kernelgate/perf/internal/data/stats"

// Burden returns a launch that takes longer by a share of its time, because it
// also does so much of some other work, or of its own where that comes in smaller pieces.
func Burden(c Clock, p Plan, launch, work func() error, share float64) (func() error, error) {
	launches, _, err := warm(c, p, launch)
	if err != nil {
		return nil, err
	}
	works, _, err := warm(c, p, work)
	if err != nil {
		return nil, err
	}
	if launches > works {
		return owing(launch, launch, share), nil
	}
	ratios := make([]float64, enough)
	for i := range ratios {
		own, err := timed(c, launches, launch)
		if err != nil {
			return nil, err
		}
		other, err := timed(c, works, work)
		if err != nil {
			return nil, err
		}
		ratios[i] = own.each(launches) / other.each(works)
	}
	return owing(launch, work, share*stats.Median(ratios)), nil
}

// owing follows each launch with, on average, so many calls of work.
func owing(launch, work func() error, calls float64) func() error {
	owed := 0.0
	return func() error {
		err := launch()
		for owed += calls; owed >= 1 && err == nil; owed-- {
			err = work()
		}
		return err
	}
}
