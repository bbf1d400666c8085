package telemetry

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/result"
)

type sensorFunc func(Reading) (float64, error)

func (f sensorFunc) Read(r Reading) (float64, error) { return f(r) }

func TestATallyGivesTheStatisticsOfTheSortedSamples(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 2, 3, 20, 21, 885} {
		counts, values, sum := tally{}, make([]float64, n), 0.0
		for i := range values {
			values[i] = float64(random.IntN(3000)) / 100
			counts.add(values[i])
			sum += values[i]
		}
		slices.Sort(values)
		whole, part := math.Modf(0.95 * float64(n-1))
		got := counts.statistics()
		assert.InDelta(t, values[int(whole)]*(1-part)+values[min(int(whole)+1, n-1)]*part, got.P95, 1e-9)
		assert.InDelta(t, sum/float64(n), got.Mean, 1e-9)
		assert.InDelta(t, values[n-1], got.Max, 1e-9)
	}
}

func TestAWeekOfSamplesTakesNoMoreRoomThanTheirRange(t *testing.T) {
	random, counts := rand.New(rand.NewPCG(1, 2)), tally{}
	for range 7 * 24 * 3600 {
		counts.add(float64(random.IntN(700_000)) / 1000) // milliwatts
	}
	assert.LessOrEqual(t, len(counts), 70_001)
}

func TestSummariesSurviveAFileAndMerge(t *testing.T) {
	power, told := 100.0, 0
	gpu := GPU{Index: 10, Sensor: sensorFunc(func(r Reading) (float64, error) {
		if r != Power {
			return 0, errors.New("no")
		}
		power += 100
		return power, nil
	})}
	record := func(node string, polls int) Summary {
		r := NewRecorder(node, []GPU{gpu}, nil, func(GPU, Reading, error) { told++ })
		for range polls {
			require.NoError(t, r.Poll(time.Now()))
		}
		return r.Summaries()[0]
	}
	var text bytes.Buffer
	require.NoError(t, Write(&text, []Summary{record("n10", 3), record("n9", 1)}))
	require.NoError(t, Write(&text, []Summary{record("n10", 1)}))
	assert.Equal(t, 3*6, told, "each missing reading is told of once")
	read, err := Read(&text, "both")
	require.NoError(t, err)
	merged, warnings := Merge(read)
	assert.Len(t, warnings, 1)
	text.Reset()
	require.NoError(t, Write(&text, merged))
	assert.Equal(t, []string{"n9,10,1,,,,,,,,,,500,500,500,,,,,,,,,", "n10,10,4,,,,,,,,,,375,,600,,,,,,,,,", ""}, strings.Split(text.String(), "\n")[1:])

	_, err = Read(strings.NewReader(strings.Replace(text.String(), ",375,", ",-375,", 1)), "file")
	assert.ErrorContains(t, err, "file:3: power_w_mean is -375")
}

func TestOnlyALongSampleHasPowerAndEnergy(t *testing.T) {
	began := time.Now()
	o := NewObserver(sensorFunc(func(r Reading) (float64, error) {
		switch r {
		case Energy:
			return 300 * time.Since(began).Seconds(), nil
		case Power:
			return 300, nil
		case Events:
			return float64(result.Idle | 4), nil
		}
		return 0, errors.New("no")
	}))
	assert.Equal(t, map[string]float64{result.ClockEvents: 4}, o.During(func() float64 { return 5e8 }))
	long := o.During(func() float64 {
		time.Sleep(longEnough * 5 / 4)
		return 5e8
	})
	assert.InEpsilon(t, 300, long[result.Watts], 0.2)
	assert.InDelta(t, long[result.Watts]/2, long[result.Joules], 1e-9)
}

func TestPollsTakeUnderAHundredthOfTheTime(t *testing.T) {
	for _, cost := range []time.Duration{time.Microsecond, time.Millisecond, time.Second} {
		assert.Greater(t, rest(cost), 100*cost)
	}
}

func TestAFleetingEventIsNotKept(t *testing.T) {
	polls := append(slices.Repeat([]float64{4}, 19), 4|0x40)
	assert.InDelta(t, 4, lasting(polls), 0)
	assert.InDelta(t, 4|0x40, lasting(polls[10:]), 0)
}
