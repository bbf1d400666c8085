package sample

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTurnsCancelADriftAndLeaveOutPreemption(t *testing.T) {
	for first := range 2 {
		var order []int
		samples, err := Alternate(HostPlan, Slice{0, 10}, first, func(side int) (Timing, error) {
			order = append(order, side)
			took := float64(time.Millisecond) * (1 + 0.1*float64(side)) * (1 + 0.01*float64(len(order)))
			if len(order) == 5 || len(order) == 8 {
				return Timing{Elapsed: time.Duration(30 * took), Preempted: time.Duration(28 * took)}, nil
			}
			return Timing{Elapsed: time.Duration(took)}, nil
		})
		require.NoError(t, err)
		assert.InDelta(t, 1.1, samples[1].Nanoseconds/samples[0].Nanoseconds, 0.002)
		assert.Equal(t, 4, samples[0].Discarded)
		assert.Equal(t, []int{first, 1 - first, first, 1 - first}, order[:4])
		assert.Equal(t, first, order[len(order)-1], "each side must go first as often as the other")
	}
}

func TestTurnsEndOnAnyMachine(t *testing.T) {
	for _, timing := range []Timing{{Elapsed: time.Millisecond, Preempted: time.Millisecond}, {Elapsed: time.Minute}} {
		turns := 0
		samples, err := Alternate(HostPlan, Slice{1, 1}, 0, func(int) (Timing, error) { turns++; return timing, nil })
		require.NoError(t, err)
		assert.Positive(t, samples[0].Nanoseconds)
		assert.LessOrEqual(t, time.Duration(turns-3)*timing.Elapsed, longestSample)
	}
	lost := errors.New("lost")
	_, err := Alternate(HostPlan, Slice{1, 1}, 0, func(int) (Timing, error) { return Timing{}, lost })
	assert.ErrorIs(t, err, lost)
}

// A counter's launches say themselves how long they take.
type counter struct{ now time.Duration }

func (c *counter) work(d time.Duration) func() error { return func() error { c.now += d; return nil } }

func (c *counter) Time(n int, launch func() error) (Timing, error) {
	start := c.now
	for range n {
		_ = launch() // none fails
	}
	return Timing{Elapsed: c.now - start}, nil
}

func TestExtraWorkAddsItsShare(t *testing.T) {
	for _, each := range []time.Duration{100, 7 * time.Microsecond, 20 * time.Millisecond} {
		c := &counter{}
		launch, err := ExtraWork(c, GPUPlan, c.work(each), c.work(3*time.Microsecond), 0.1)
		require.NoError(t, err)
		s, err := Take(c, GPUPlan, launch)
		require.NoError(t, err)
		assert.InDelta(t, 1.1, s.Nanoseconds/float64(each), 0.002)
	}
}
