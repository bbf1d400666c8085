package gate

import (
	"encoding/csv"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/result"
)

// A tape is rounds of unchanged kernels on a shared 2-core virtual machine. As a
// Measurer it plays them from a position, with one case scaled.
type tape struct {
	names  []string
	rounds [][][]float64 // by case: the time, and any probes
	pause  int           // in rounds
	at     int
	slowed int // a case, or -1
	set    *result.Set
}

// The rounds of plain.csv are 0.4 s apart. Those of probed.csv, the quick suite
// with its probes, are 1 s apart.
func loadTape(t *testing.T, name string) tape {
	f, err := os.Open("testdata/" + name + ".csv")
	require.NoError(t, err)
	defer f.Close()
	rows, err := csv.NewReader(f).ReadAll()
	require.NoError(t, err)
	tp := tape{names: rows[0][1:], pause: map[string]int{"plain": 10, "probed": 4}[name]}
	for _, row := range rows[1:] {
		round := make([][]float64, len(tp.names))
		for i := range round {
			for text := range strings.FieldsSeq(row[i+1]) {
				v, err := strconv.ParseFloat(text, 64)
				require.NoError(t, err)
				round[i] = append(round[i], v)
			}
		}
		tp.rounds = append(tp.rounds, round)
	}
	return tp
}

func (tp tape) from(at, slowed int) *tape {
	tp.at, tp.slowed, tp.set = at, slowed, &result.Set{}
	return &tp
}

var twoThreads = result.Config{result.Threads: "2"}

func (tp *tape) Measure(ids []result.ID, rounds, attempt int) error {
	if attempt > 0 {
		tp.at += tp.pause
	}
	for end := tp.at + rounds; tp.at < end; tp.at++ {
		for i, values := range tp.rounds[tp.at%len(tp.rounds)] {
			s := result.Sample{Attempt: attempt, Config: twoThreads}
			for k, v := range values {
				s.Values = append(s.Values, result.Value{Value: v, Unit: []string{result.Time, result.CoreProbe, result.MemoryProbe}[k]})
			}
			if i == tp.slowed {
				s.Values[0].Value *= 1.5
			}
			if id := (result.ID{Name: tp.names[i]}); ids == nil || slices.Contains(ids, id) {
				tp.set.Case(id).Samples = append(tp.set.Case(id).Samples, s)
			}
		}
	}
	return nil
}

// rates judges runs from all over the tape against baselines of 20 rounds. It
// returns the share of unchanged runs that are red, and of slowdowns caught.
func rates(t *testing.T, tp tape, judge func(baseline *result.Set, run *tape) *Report) (red, caught float64) {
	trials := 0
	for start := 0; start < len(tp.rounds); start += 20 {
		baseline := tp.from(start, -1)
		require.NoError(t, baseline.Measure(nil, 20, 0))
		for gap := 20; gap+50 <= len(tp.rounds); gap += 25 {
			if judge(baseline.set, tp.from(start+gap, -1)).Verdict != Pass {
				red++
			}
			slowed := trials % len(tp.names)
			if judge(baseline.set, tp.from(start+gap, slowed)).Cases[slowed].Verdict == Slower {
				caught++
			}
			trials++
		}
	}
	red, caught = red/float64(trials), caught/float64(trials)
	t.Logf("of %d runs, %.1f%% were red unchanged, and %.1f%% caught a case 1.5 times slower", trials, 100*red, 100*caught)
	return red, caught
}

func TestFalseAlarmsAndSensitivityOnRecordedNoise(t *testing.T) {
	for _, name := range []string{"plain", "probed"} {
		t.Run("compare/"+name, func(t *testing.T) {
			t.Parallel()
			red, caught := rates(t, loadTape(t, name), func(baseline *result.Set, run *tape) *Report {
				require.NoError(t, run.Measure(nil, 20, 0))
				return Judge(baseline, run.set, Policy{})
			})
			assert.LessOrEqual(t, red, 0.10)
			assert.GreaterOrEqual(t, caught, 0.90)
		})
		t.Run("check/"+name, func(t *testing.T) {
			t.Parallel()
			red, caught := rates(t, loadTape(t, name), func(baseline *result.Set, run *tape) *Report {
				r, err := Sequence(baseline, run.set, Policy{}, 0, run)
				require.NoError(t, err)
				return r
			})
			assert.LessOrEqual(t, red, 0.05)
			assert.GreaterOrEqual(t, caught, 0.90)
		})
	}
}
