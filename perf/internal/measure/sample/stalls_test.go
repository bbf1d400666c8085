package sample

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/device"
)

// stalling returns a launch that takes 41 times as long whenever stalls says so.
func stalling(c *counter, each time.Duration, stalls func(launch int) bool) func() error {
	launches := 0
	return func() error {
		launches++
		c.now += each
		if stalls(launches) {
			c.now += 40 * each
		}
		return nil
	}
}

func TestAKernelsOwnStallsCount(t *testing.T) {
	for _, backend := range []string{device.CPU, device.CUDA} {
		for _, each := range []time.Duration{time.Microsecond, 20 * time.Microsecond, 100 * time.Microsecond, time.Millisecond, 10 * time.Millisecond} {
			c := &counter{}
			s, err := Survey(c, map[string]Plan{device.CPU: HostPlan, device.CUDA: GPUPlan}[backend], stalling(c, each, func(launch int) bool { return launch%20 == 0 }), DidNotStall)
			require.NoError(t, err)
			assert.InEpsilon(t, 3, s.Nanoseconds/float64(each), 0.1, "%v on %s", each, backend)
		}
	}
}

func TestAStallThatDoesNotComeAgainIsTheMachines(t *testing.T) {
	c := &counter{}
	launch := stalling(c, 100*time.Microsecond, func(launch int) bool { return launch < 400 && launch%20 == 0 })
	s, err := Survey(c, HostPlan, launch, MayStall)
	require.NoError(t, err)
	assert.False(t, s.Stalls)
	assert.InEpsilon(t, 1e5, s.Nanoseconds, 1e-12)
}

func TestPreemptionIsNoStall(t *testing.T) {
	c := &clock{each: 100 * time.Microsecond, lost: func(batch int) time.Duration { return time.Duration(batch%10/9) * 4 * time.Millisecond }}
	s, err := Survey(c, HostPlan, nil, MayStall)
	require.NoError(t, err)
	assert.False(t, s.Stalls)
	assert.Positive(t, s.Discarded)
}

func TestTurnsOverStallsHaveTheirShareOfThem(t *testing.T) {
	const each = 100 * time.Microsecond
	c := &counter{}
	launches := [2]func() error{c.work(each), stalling(c, each, func(launch int) bool { return launch%20 == 0 })}
	slice := SliceOverStalls(float64(3 * each))
	samples, err := Alternate(HostPlan, slice, 0, func(side int) (Timing, error) { return slice.Time(c, launches[side]) })
	require.NoError(t, err)
	assert.InEpsilon(t, 3, samples[1].Nanoseconds/samples[0].Nanoseconds, 0.05)
}

// rewarming is a clock on which every third batch is preempted, and then runs slower by a factor.
type rewarming struct {
	factor  time.Duration
	batches int
}

func (c *rewarming) Time(n int, _ func() error) (Timing, error) {
	own := time.Duration(n) * time.Millisecond
	c.batches++
	if c.batches%3 != 0 {
		return Timing{Elapsed: own}, nil
	}
	return Timing{Elapsed: (c.factor + 3) * own, Preempted: 3 * own}, nil
}

func TestColdCachesAfterPreemptionAreNoStall(t *testing.T) {
	for factor, stalls := range map[time.Duration]bool{2: false, 10: true} {
		s, err := Survey(&rewarming{factor: factor}, HostPlan, nil, MayStall)
		require.NoError(t, err)
		assert.Equal(t, stalls, s.Stalls, "%d times as long", factor)
	}
}
