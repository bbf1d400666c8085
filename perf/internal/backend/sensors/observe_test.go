package sensors

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
)

type sensorFunc func(telemetry.Reading) (float64, error)

func (f sensorFunc) Read(r telemetry.Reading) (float64, error) { return f(r) }

func TestOnlyALongSampleHasPowerAndEnergy(t *testing.T) {
	began := time.Now()
	o := NewObserver(sensorFunc(func(r telemetry.Reading) (float64, error) {
		switch r {
		case telemetry.Energy:
			return 300 * time.Since(began).Seconds(), nil
		case telemetry.Power:
			return 300, nil
		case telemetry.Events:
			return float64(result.Idle | 4), nil
		}
		return 0, errors.New("no")
	}))
	assert.Equal(t, map[string]float64{result.ClockEvents: 4}, o.During(func() float64 { return 5e8 }))
	long := o.During(func() float64 {
		time.Sleep(shortestForPower * 5 / 4)
		return 5e8
	})
	assert.InEpsilon(t, 300, long[result.Watts], 0.2)
	assert.InDelta(t, long[result.Watts]/2, long[result.Joules], 1e-9)
}

func TestPollsTakeUnderAHundredthOfTheTime(t *testing.T) {
	for _, cost := range []time.Duration{time.Microsecond, time.Millisecond, time.Second} {
		assert.Greater(t, pauseAfter(cost), 100*cost)
	}
}

func TestAFleetingEventIsNotKept(t *testing.T) {
	polls := append(slices.Repeat([]float64{4}, 19), 4|0x40)
	assert.InDelta(t, 4, lastingEvents(polls), 0)
	assert.InDelta(t, 4|0x40, lastingEvents(polls[10:]), 0)
}
