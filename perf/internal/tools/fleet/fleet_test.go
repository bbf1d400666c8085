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

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

func judge(t *testing.T, f *Fleet) *Report {
	r, err := f.Judge(Options{Baseline: func(string, result.Config) (*result.Set, error) { return nil, nil }})
	require.NoError(t, err)
	return r
}

// simulate has cards that differ by 1%, and samples by 2%. GPU 1 is slower in case 0.
func simulate(seed uint64, gpus int, slowdown float64, unit string) *Fleet {
	random := rand.New(rand.NewPCG(seed, 1))
	f := &Fleet{}
	for gpu := range gpus {
		card := 1 + 0.01*random.NormFloat64()
		set := &result.Set{}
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

func TestACardTooNoisyToClearLeavesNoVerdict(t *testing.T) {
	f := &Fleet{}
	for gpu, spread := range []float64{1, 1, 1, 150} {
		set := &result.Set{}
		c := set.Case(result.ID{Name: "Case"})
		for i := -5.0; i <= 5; i++ {
			c.Samples = append(c.Samples, result.Sample{Values: []result.Value{{Value: 1000 + i*spread, Unit: result.Time}}})
		}
		f.Add("file", result.Place{Host: "node", DeviceID: fmt.Sprint(gpu)}, result.Config{}, set)
	}
	r := judge(t, f)
	assert.Equal(t, gate.Incomplete, r.Verdict)
	assert.Regexp(t, `^undecided: .*on node 3`, r.Cases[0].Reason)
	assert.Contains(t, r.Obstacles[0], "--rounds")
}

func TestAHalfFinishedRolloutIsNotAPass(t *testing.T) {
	for _, c := range []struct {
		slow     int
		factor   float64
		baseline bool
	}{{4, 3, false}, {5, 1.3, false}, {4, 1.1, true}, {6, 1.1, true}} {
		measure := func(nanoseconds float64) *result.Set {
			set := &result.Set{}
			for i := range 10 {
				one := set.Case(result.ID{Name: "Case"})
				one.Samples = append(one.Samples, result.Sample{Values: []result.Value{{Value: nanoseconds + float64(i), Unit: result.Time}}})
			}
			return set
		}
		f := &Fleet{}
		for gpu := range 8 {
			nanoseconds := 1000.0
			if gpu < c.slow {
				nanoseconds *= c.factor
			}
			f.Add("file", result.Place{Host: "node", DeviceID: fmt.Sprint(gpu)}, result.Config{}, measure(nanoseconds))
		}
		r, err := f.Judge(Options{Baseline: func(string, result.Config) (*result.Set, error) {
			return map[bool]*result.Set{true: measure(1000)}[c.baseline], nil
		}})
		require.NoError(t, err)
		assert.Len(t, r.Outliers, c.slow, c)
	}
}

func TestWhatANodeLostIsNotAPass(t *testing.T) {
	for want, last := range map[string]struct {
		gpus, cases int
		backend     string
	}{"fewer GPUs than the usual 2": {1, 2, "cuda"}, "4 GPUs without it": {2, 3, "cuda"}, "measured their CPU": {2, 2, "cpu"}} {
		f := &Fleet{}
		for node := range 3 {
			gpus, cases, backend := 2, 2, "cuda"
			if node == 2 {
				gpus, cases, backend = last.gpus, last.cases, last.backend
			}
			for gpu := range gpus {
				set := &result.Set{}
				for i := range cases {
					set.Case(result.ID{Name: fmt.Sprint("Case", i)}).Samples = []result.Sample{{Values: []result.Value{{Value: 5, Unit: result.Time}}}}
				}
				f.Add("file", result.Place{Host: fmt.Sprint(node), DeviceID: fmt.Sprint(gpu)}, result.Config{result.Class: backend, result.Backend: backend}, set)
			}
		}
		r := judge(t, f)
		assert.Equal(t, gate.Incomplete, r.Verdict, want)
		assert.Contains(t, fmt.Sprint(r.Obstacles, r.Cases[len(r.Cases)-1].Reason), want)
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
		"only 5 of":    func(s *telemetry.Summary) { s.Samples = 5 },
		"idle": func(s *telemetry.Summary) {
			s.Of[telemetry.Utilisation].Mean = 27
			s.Of[telemetry.SMClock].Mean = 600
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

func TestSiblingsMayDifferByMoreOnTheHostsClock(t *testing.T) {
	for slowdown, want := range map[float64]gate.Verdict{0.15: gate.Pass, 0.3: gate.Regression} {
		f := &Fleet{}
		for gpu, time := range []float64{1000, 1000, 1000, 1000 * (1 + slowdown)} {
			set := &result.Set{}
			sample := result.Sample{Values: []result.Value{{Value: time, Unit: result.Time}, result.HostClock.Value()}}
			set.Case(result.ID{Name: "Call"}).Samples = slices.Repeat([]result.Sample{sample}, 10)
			f.Add("file", result.Place{Host: "node", DeviceID: fmt.Sprint(gpu)}, result.Config{result.Class: "c"}, set)
		}
		assert.Equal(t, want, judge(t, f).Verdict, slowdown)
	}
}
