// Package sample times a kernel that is ready to launch.
//
// A launch is often too short to time, so launches are timed in batches. A sample is made
// from several batches: by Take, Survey or Mean for one kernel, and by Alternate for two that take turns.
package sample

import (
	"fmt"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

// A Plan says how long to spend on one sample.
type Plan struct {
	Warm    time.Duration // untimed launches first
	Batch   time.Duration // launches between two readings of the clock
	Measure time.Duration // all batches together
	Turn    time.Duration // one batch, when two processes take turns
	// StallShare is the share of a kernel's time that its stalls must take to count.
	// It is a little under the backend's margin.
	StallShare float64
}

// HostPlan suits a CPU. Its batches are far shorter than a scheduler's time slice, so that
// most of them escape preemption.
var HostPlan = Plan{
	Warm:       3 * time.Millisecond,
	Batch:      200 * time.Microsecond,
	Measure:    20 * time.Millisecond,
	Turn:       time.Millisecond,
	StallShare: 0.04,
}

// GPUPlan has batches that are long enough to hide the first launch's latency.
var GPUPlan = Plan{
	Warm:       10 * time.Millisecond,
	Batch:      2 * time.Millisecond,
	Measure:    20 * time.Millisecond,
	Turn:       2 * time.Millisecond,
	StallShare: 0.013,
}

// A Sample is the time of a kernel in one process, without what other processes
// took from it.
type Sample struct {
	Nanoseconds float64 // for one launch
	Launches    int     // in the batches that counted
	Discarded   int     // batches left out because they were nearly all preemption
	// Stalls says that some launches take far longer than the others. Nanoseconds
	// is then the mean of many launches, and otherwise the median batch.
	Stalls bool
	// Slowest is the longest of the launches, if the clock times each of them.
	Slowest time.Duration
}

const (
	// fewestBatches are needed for a median.
	fewestBatches = 3
	// longestSample ends the wait for those batches. A launch this long is an average in itself.
	longestSample = 400 * time.Millisecond
	// mostDiscarded is the time that may go into batches that are mostly preempted, in the hope
	// that the machine calms down. After that, such batches count too.
	mostDiscarded = time.Second
	// largestBatch limits the launches in a batch.
	largestBatch = 1 << 20
)

// Take warms the kernel up, and returns its median batch.
func Take(c Clock, p Plan, launch func() error) (Sample, error) {
	batchSize, _, err := warmUp(c, p, launch)
	if err != nil {
		return Sample{}, err
	}
	length := seriesLength{leastTime: p.Measure, leastBatches: fewestBatches, mostTime: longestSample}
	s, err := timeSeries(c, batchSize, launch, length)
	if err != nil {
		return Sample{}, err
	}
	return s.median(), nil
}

// warmUp launches for p.Warm. It returns the number of launches that fill a batch,
// and the nanoseconds that one of the last launches took, with any untimed part.
func warmUp(c Clock, p Plan, launch func() error) (batchSize int, nanoseconds float64, err error) {
	batchSize = 1
	var spent time.Duration
	for spent < p.Warm {
		t, err := timeBatch(c, batchSize, launch)
		if err != nil {
			return 0, 0, err
		}
		spent += t.cost()
		nanoseconds = float64(t.cost()) / float64(batchSize)
		// A small batch gives a poor estimate, so the next is at most a hundred times as large.
		fitting := max(float64(p.Batch)/nanoseconds, 1)
		batchSize = int(min(fitting, float64(100*batchSize), largestBatch))
	}
	return batchSize, nanoseconds, nil
}

// timeBatch is Clock.Time, but refuses a time that is not positive.
func timeBatch(c Clock, n int, launch func() error) (Timing, error) {
	t, err := c.Time(n, launch)
	if err == nil && t.Elapsed <= 0 {
		err = fmt.Errorf("the device's clock gave %v for %d launches", t.Elapsed, n)
	}
	return t, err
}

// A series is batches of one size, timed one after the other.
type series struct {
	batchSize int
	times     []float64 // nanoseconds of one launch, in each batch that counts
	preempted []bool    // for each of those batches: whether it lost a tenth of its time or more
	discarded int       // batches that do not count
}

// A seriesLength says when a series ends: once it has both leastTime and leastBatches, or
// else once it has mostTime. Time that was preempted is not counted.
type seriesLength struct {
	leastTime    time.Duration
	leastBatches int
	mostTime     time.Duration
}

func (l seriesLength) isReached(spent time.Duration, batches int) bool {
	return spent >= l.mostTime || (spent >= l.leastTime && batches >= l.leastBatches)
}

func timeSeries(c Clock, batchSize int, launch func() error, length seriesLength) (series, error) {
	s := series{batchSize: batchSize}
	var (
		elapsed time.Duration // in all batches
		spent   time.Duration // by the launches themselves, in the batches that count
		wasted  time.Duration // in the batches that do not count
	)
	for !length.isReached(spent, len(s.times)) {
		t, err := timeBatch(c, batchSize, launch)
		if err != nil {
			return s, err
		}
		elapsed += t.Elapsed
		if t.mostlyPreempted() && wasted < mostDiscarded {
			wasted += t.Elapsed
			s.discarded++
		} else {
			spent += t.ownTime()
			s.times = append(s.times, t.perLaunch(batchSize))
			s.preempted = append(s.preempted, 10*t.Preempted >= t.Elapsed)
		}
		if len(s.times) >= length.leastBatches && elapsed > 4*length.leastTime {
			break // the machine is so busy that filling the time would take for ever
		}
	}
	return s, nil
}

// median makes a sample of the middle batch. Of two in the middle it takes the faster.
func (s series) median() Sample {
	return Sample{
		Nanoseconds: stats.LowMedian(s.times),
		Launches:    s.batchSize * len(s.times),
		Discarded:   s.discarded,
	}
}
