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
