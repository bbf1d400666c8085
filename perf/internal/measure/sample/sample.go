// Package sample times a kernel that is ready to launch.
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
}

const (
	enough = 3 // batches for a median
	// Waiting for enough batches ends here: a launch this long averages by itself.
	longEnough = 400 * time.Millisecond
	// So long may go into swamped batches, in the hope that the machine calms down.
	mostSwamped = time.Second
	mostLaunch  = 1 << 20
)

// Take warms the kernel up, and returns its median batch.
func Take(c Clock, p Plan, launch func() error) (Sample, error) {
	n, _, err := warm(c, p, launch)
	if err != nil {
		return Sample{}, err
	}
	s, err := timeSeries(c, n, launch, length{least: p.Measure, batches: enough, most: longEnough})
	if err != nil {
		return Sample{}, err
	}
	return s.median(), nil
}

// warm launches for p.Warm. It returns the number of launches that fill a batch,
// and the nanoseconds that one of the last launches took.
func warm(c Clock, p Plan, launch func() error) (n int, nanoseconds float64, err error) {
	n = 1
	for spent := time.Duration(0); spent < p.Warm; {
		t, err := timed(c, n, launch)
		if err != nil {
			return 0, 0, err
		}
		spent += t.own()
		nanoseconds = t.each(n)
		n = int(min(max(float64(p.Batch)/nanoseconds, 1), float64(100*n), mostLaunch))
	}
	return n, nanoseconds, nil
}

func timed(c Clock, n int, launch func() error) (Timing, error) {
	t, err := c.Time(n, launch)
	if err == nil && t.Elapsed <= 0 {
		err = fmt.Errorf("the device's clock gave %v for %d launches", t.Elapsed, n)
	}
	return t, err
}

// A series is batches of one size, timed one after the other.
type series struct {
	size      int       // launches in a batch
	times     []float64 // nanoseconds of one launch, in each batch that counts
	preempted []bool    // for each of those batches: it lost a tenth of its time or more
	discarded int
}

// A length ends a series once it has both the least time and so many batches,
// or else when it has the most time.
type length struct {
	least, most time.Duration
	batches     int
}

func timeSeries(c Clock, size int, launch func() error, l length) (series, error) {
	s := series{size: size}
	var elapsed, spent, wasted time.Duration
	for spent < l.most && (spent < l.least || len(s.times) < l.batches) {
		t, err := timed(c, size, launch)
		if err != nil {
			return s, err
		}
		elapsed += t.Elapsed
		if t.swamped() && wasted < mostSwamped {
			wasted += t.Elapsed
			s.discarded++
		} else {
			spent += t.own()
			s.times = append(s.times, t.each(size))
			s.preempted = append(s.preempted, 10*t.Preempted >= t.Elapsed)
		}
		if len(s.times) >= l.batches && elapsed > 4*l.least {
			break // the machine is so busy that filling the time would take for ever
		}
	}
	return s, nil
}

// median takes the faster of two batches in the middle.
func (s series) median() Sample {
	return Sample{Nanoseconds: stats.LowMedian(s.times), Launches: s.size * len(s.times), Discarded: s.discarded}
}

// A Peak is a kernel that measures a ceiling.
type Peak struct {
	Rate   *float64 // raised to the best Work a second that was seen
	Work   float64  // bytes or flops in one call of Launch
	Launch func() error
}

// Peaks times the kernels in turns, so that each meets the machine at its best.
func Peaks(c Clock, plan Plan, peaks ...Peak) error {
	const turns = 4
	sizes := make([]int, len(peaks))
	for turn := range turns {
		for i, p := range peaks {
			var t Timing
			var err error
			if turn == 0 {
				sizes[i], _, err = warm(c, plan, p.Launch)
			}
			if err == nil {
				t, err = timed(c, sizes[i], p.Launch)
			}
			if err != nil {
				return fmt.Errorf("measure ceilings: %w", err)
			}
			*p.Rate = max(*p.Rate, p.Work*float64(sizes[i])/t.Elapsed.Seconds())
		}
	}
	return nil
}
