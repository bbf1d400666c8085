package sample

import "github.com/kernelgate/kernelgate/perf/internal/data/stats"

// ExtraWork slows a kernel down by a known amount. It returns a launch that takes longer by a
// share of its time, because calls of work follow it. If a launch is shorter than a call of
// work, further launches follow it instead, since they make finer steps.
func ExtraWork(c Clock, p Plan, launch, work func() error, share float64) (func() error, error) {
	launchesInBatch, _, err := warmUp(c, p, launch)
	if err != nil {
		return nil, err
	}
	worksInBatch, _, err := warmUp(c, p, work)
	if err != nil {
		return nil, err
	}
	if launchesInBatch > worksInBatch {
		return ExtraLaunches(launch, share), nil
	}
	worksPerLaunch := make([]float64, fewestBatches)
	for i := range worksPerLaunch {
		launchTime, err := timeBatch(c, launchesInBatch, launch)
		if err != nil {
			return nil, err
		}
		workTime, err := timeBatch(c, worksInBatch, work)
		if err != nil {
			return nil, err
		}
		worksPerLaunch[i] = launchTime.perLaunch(launchesInBatch) / workTime.perLaunch(worksInBatch)
	}
	return followedBy(launch, work, share*stats.Median(worksPerLaunch)), nil
}

// ExtraLaunches is ExtraWork whose work is further launches.
func ExtraLaunches(launch func() error, share float64) func() error {
	return followedBy(launch, launch, share)
}

// followedBy follows each launch with, on average, so many calls of work. A fraction of a
// call is carried over to the next launch.
func followedBy(launch, work func() error, calls float64) func() error {
	due := 0.0
	return func() error {
		err := launch()
		due += calls
		for due >= 1 && err == nil {
			err = work()
			due--
		}
		return err
	}
}
