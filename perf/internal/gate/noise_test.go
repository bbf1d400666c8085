package gate

import (
	"cmp"
	"encoding/csv"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/result"
)

// A tape is rounds of unchanged kernels on a shared 2-core virtual machine, 0.4 s
// apart. As a Measurer it plays them from a position, with one case scaled.
type tape struct {
	names  []string
	rounds [][]float64
	at     int
	slowed int // a column, or -1
	set    *result.Set
}

func loadTape(t *testing.T) tape {
	f, err := os.Open(cmp.Or(os.Getenv("TAPE"), "testdata/rounds.csv"))
	require.NoError(t, err)
	defer f.Close()
	rows, err := csv.NewReader(f).ReadAll()
	require.NoError(t, err)
	tp := tape{names: rows[0][1:]}
	for _, row := range rows[1:] {
		round := make([]float64, len(tp.names))
		for i := range round {
			round[i], err = strconv.ParseFloat(row[i+1], 64)
			require.NoError(t, err)
		}
		tp.rounds = append(tp.rounds, round)
	}
	return tp
}

func (tp tape) from(at, slowed int) *tape {
	tp.at, tp.slowed, tp.set = at, slowed, &result.Set{}
	return &tp
}

func (tp *tape) Measure(ids []result.ID, rounds, attempt int) error {
	if attempt > 0 {
		tp.at += 10 // the default pause
	}
	for end := tp.at + rounds; tp.at < end; tp.at++ {
		for i, ns := range tp.rounds[tp.at%len(tp.rounds)] {
			if i == tp.slowed {
				ns *= 1.5
			}
			if id := (result.ID{Name: tp.names[i]}); ids == nil || slices.Contains(ids, id) {
				c := tp.set.Case(id)
				c.Samples = append(c.Samples, result.Sample{Values: []result.Value{{Value: ns, Unit: result.Time}}, Attempt: attempt})
			}
		}
	}
	return nil
}

// rates judges runs from all over the tape against baselines of 20 rounds. It
// returns the share of unchanged runs that are red, and of slowdowns caught.
func rates(t *testing.T, judge func(baseline *result.Set, run *tape) *Report) (red, caught float64) {
	tp := loadTape(t)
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

func TestCompareOnRecordedNoise(t *testing.T) {
	red, caught := rates(t, func(baseline *result.Set, run *tape) *Report {
		require.NoError(t, run.Measure(nil, 20, 0))
		return Judge(baseline, run.set, Policy{})
	})
	assert.LessOrEqual(t, red, 0.10)
	assert.GreaterOrEqual(t, caught, 0.90)
}

func TestCheckOnRecordedNoise(t *testing.T) {
	red, caught := rates(t, func(baseline *result.Set, run *tape) *Report {
		r, err := Sequence(baseline, run.set, Policy{}, 0, run)
		require.NoError(t, err)
		return r
	})
	assert.LessOrEqual(t, red, 0.05)
	assert.GreaterOrEqual(t, caught, 0.90)
}
