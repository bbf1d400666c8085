package fleet

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/gate"
	"github.com/kernelgate/kernelgate/perf/internal/result"
	"github.com/kernelgate/kernelgate/perf/internal/telemetry"
)

func judge(t *testing.T, f *Fleet) *Report {
	r, err := f.Judge(Options{Baseline: func(string, result.Config) (*result.Set, error) { return nil, nil }})
	require.NoError(t, err)
	return r
}

// simulate has cards that differ by 1%, and samples by 2%. GPU 1 is slower in case 0.
func simulate(seed uint64, gpus int, slowdown float64, unit string) *Fleet {
	random, f := rand.New(rand.NewPCG(seed, 1)), &Fleet{}
	for gpu := range gpus {
		card, set := 1+0.01*random.NormFloat64(), &result.Set{}
		for i := range 10 * 10 {
			v := 1000 * card * (1 + 0.02*random.NormFloat64())
			if gpu == 1 && i%10 == 0 {
				v *= 1 + slowdown
			}
			if unit != result.Time {
				v = 1 / v
			}
			c := set.Case(result.ID{Name: fmt.Sprint("Case", i%10)})
			c.Samples = append(c.Samples, result.Sample{Values: []result.Value{{Value: v, Unit: unit}}})
		}
		f.Add("file", result.Place{Host: fmt.Sprint("node", gpu/8), DeviceID: fmt.Sprint(gpu)}, result.Config{result.Class: "c"}, set)
	}
	return f
}

func TestHealthyFleetsPassAndOneSlowCardIsNamed(t *testing.T) {
	for _, gpus := range []int{2, 3, 8, 128} {
		for seed := range uint64(10) {
			unit := []string{result.Time, result.ByteRate}[seed%2]
			assert.Equal(t, gate.Pass, judge(t, simulate(seed, gpus, 0, unit)).Verdict, "%d GPUs, seed %d", gpus, seed)
			r := judge(t, simulate(seed, gpus, 0.2, unit))
			require.Len(t, r.Outliers, 1, "%d GPUs, seed %d", gpus, seed)
			assert.Equal(t, result.Place{Host: "node0", DeviceID: "1"}, r.Outliers[0].Place)
			assert.InDelta(t, 0.2, r.Outliers[0].Findings[0].Change, 0.06)
		}
	}
}

func TestOtherWorkAndOtherClassesAreNotCompared(t *testing.T) {
	f := &Fleet{}
	add := func(id, class string, nanoseconds, flops float64) {
		set := &result.Set{}
		set.Case(result.ID{Name: "Case"}).Samples = []result.Sample{{Values: []result.Value{{Value: nanoseconds, Unit: result.Time}, {Value: flops, Unit: result.Flops}}}}
		f.Add("file", result.Place{Host: "node", DeviceID: id}, result.Config{result.Class: class}, set)
	}
	add("a", "new", 10, 1)
	add("b", "new", 10, 1)
	add("c", "new", 20, 2)
	add("d", "old", 30, 1)
	r := judge(t, f)
	assert.Equal(t, gate.Incomplete, r.Verdict)
	assert.Empty(t, r.Outliers)
	assert.Contains(t, r.Cases[0].Reason, "node c (it did other work")
	assert.Contains(t, r.Obstacles[0], "nothing was compared in old")
}

func TestSharedTelemetryIsHealthyUntilAGPUIsMadeSick(t *testing.T) {
	if os.Getenv("KERNELGATE_SHARED") == "" {
		t.Skip("KERNELGATE_SHARED is not set")
	}
	file, err := os.Open(filepath.Join(os.Getenv("KERNELGATE_SHARED"), "tables", "gpu-telemetry.txt"))
	require.NoError(t, err)
	defer file.Close()
	healthy, err := telemetry.Read(file, "published")
	require.NoError(t, err)
	r := judge(t, &Fleet{summaries: healthy})
	assert.Equal(t, gate.Pass, r.Verdict)
	assert.Equal(t, 16, r.Watched)
	for want, sicken := range map[string]func(*telemetry.Summary){
		"hot: a mean":  func(s *telemetry.Summary) { s.Of[telemetry.Temperature].Mean = 60 },
		"it reached":   func(s *telemetry.Summary) { s.Of[telemetry.Temperature].Max = 92 },
		"SM clock":     func(s *telemetry.Summary) { s.Of[telemetry.SMClock].Mean = 2100 },
		"memory clock": func(s *telemetry.Summary) { s.Of[telemetry.MemoryClock].Mean = 9000 },
		"idle": func(s *telemetry.Summary) {
			s.Of[telemetry.Utilisation].Mean, s.Of[telemetry.SMClock].Mean = 2, 200
		},
	} {
		summaries := slices.Clone(healthy)
		sicken(&summaries[11])
		r := judge(t, &Fleet{summaries: summaries})
		require.Len(t, r.Outliers, 1, want)
		assert.Equal(t, result.Place{Host: "worker", DeviceID: "3"}, r.Outliers[0].Place)
		require.Len(t, r.Outliers[0].Findings, 1)
		assert.Contains(t, r.Outliers[0].Findings[0].Reason, want)
	}
}
