package gate

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// signedRankP is the one-sided p of differences above shift, from every choice of signs.
func signedRankP(differences []float64, shift float64) float64 {
	sorted := slices.Clone(differences)
	slices.SortFunc(sorted, func(a, b float64) int { return int(math.Copysign(1, math.Abs(a-shift)-math.Abs(b-shift))) })
	observed, atMost := 0, 0
	for i, d := range sorted {
		if d < shift {
			observed += i + 1
		}
	}
	for signs := range uint(1) << len(sorted) {
		sum := 0
		for rest := signs; rest != 0; rest &= rest - 1 {
			sum += bits.TrailingZeros(rest) + 1
		}
		if sum <= observed {
			atMost++
		}
	}
	return float64(atMost) / float64(uint(1)<<len(sorted))
}

func TestTheBoundIsWhereTheSignedRankTestTurns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := 1; n <= 13; n++ {
		differences := make([]float64, n)
		for i := range differences {
			differences[i] = random.NormFloat64()
		}
		for _, level := range []float64{0.025, clearingLevel, interimLevel(22)} {
			low, high := newWalshAverages(differences).bounds(level)
			if math.IsInf(low, -1) {
				assert.Greater(t, signedRankP(differences, -100), level)
				continue
			}
			assert.LessOrEqual(t, signedRankP(differences, low-1e-9), level)
			assert.Greater(t, signedRankP(differences, low+1e-9), level)
			assert.Less(t, low, high)
		}
	}
	assert.Equal(t, 13, pairsNeeded(22))
}

// A noisyPairer's machine drifts by a factor of two, on both sides alike.
type noisyPairer struct {
	sets      [2]*result.Set
	slowdowns []float64 // by case
	noise     float64
	random    *rand.Rand
	timeIsUp  bool
	failAt    int // pairs
}

func (m *noisyPairer) Take(ids []result.ID, pairs, least int) (bool, error) {
	if m.timeIsUp {
		pairs = least
	}
	for i, slowdown := range m.slowdowns {
		id := result.ID{Name: fmt.Sprint("Case", i)}
		for n := 0; n < pairs && (ids == nil || slices.Contains(ids, id)); n++ {
			was := 100 * (1 + m.random.Float64())
			for side, ns := range []float64{was, was * (1 + slowdown) * math.Exp(m.noise*m.random.NormFloat64())} {
				c := m.sets[side].Case(id)
				c.Samples = append(c.Samples, result.Sample{Values: []result.Value{{Value: ns, Unit: result.Time}}})
			}
			if len(m.sets[0].Case(id).Samples) == m.failAt {
				return false, errors.New("the device was lost")
			}
		}
	}
	return m.timeIsUp, nil
}

func (m noisyPairer) run(p Policy, seed uint64) (*Report, error) {
	m.sets = [2]*result.Set{{}, {}}
	m.random = rand.New(rand.NewPCG(seed, 0))
	return PairedSequence(m.sets[0], m.sets[1], p, &m)
}

func TestPairsGoOnlyToUndecidedCases(t *testing.T) {
	r, err := noisyPairer{slowdowns: []float64{0, 0.1, -0.2, 0.05}, noise: 0.01}.run(Policy{}, 1)
	require.NoError(t, err)
	assert.Equal(t, Regression, r.Verdict)
	for i, want := range []struct {
		Verdict
		pairs int
	}{{Same, 6}, {Slower, 13}, {Faster, 6}, {Noisy, 96}} {
		assert.Equal(t, want.Verdict, r.Cases[i].Verdict)
		assert.Len(t, r.Cases[i].After.Values, want.pairs)
	}
	assert.InDelta(t, 0.1, r.Cases[1].Change, 0.01)
	assert.Less(t, r.Cases[1].Detectable, 0.1)
}

func TestOutOfTimeTheTestCanStillFire(t *testing.T) {
	for cases, pairs := range map[int]int{2: 10, 22: 13, 500: 18} {
		slowdowns := make([]float64, cases)
		slowdowns[0], slowdowns[1] = 0.5, 0.05
		r, err := noisyPairer{slowdowns: slowdowns, noise: 0.01, timeIsUp: true}.run(Policy{}, 1)
		require.NoError(t, err)
		assert.Equal(t, Slower, r.Cases[0].Verdict)
		assert.Len(t, r.Cases[1].After.Values, pairs)
	}
}

func TestABrokenPairedRunDoesNotPass(t *testing.T) {
	r, err := noisyPairer{slowdowns: []float64{0}, failAt: 3}.run(Policy{}, 1)
	require.Error(t, err)
	assert.Equal(t, Incomplete, r.Verdict)
}

// Cases that are exactly as slow as the margin allows are the worst there is.
func TestInterimTestsKeepTheErrorRates(t *testing.T) {
	const runs, cases = 150, 2
	red, cleared := 0, 0
	for seed := range uint64(runs) {
		r, err := noisyPairer{slowdowns: slices.Repeat([]float64{0.05}, cases), noise: 0.04}.run(Policy{}, seed)
		require.NoError(t, err)
		red += min(r.Count(Slower), 1)
		cleared += r.Count(Same)
	}
	assert.LessOrEqual(t, float64(red)/runs, pairedLevel)
	assert.LessOrEqual(t, float64(cleared)/(runs*cases), clearingLevel*float64(len(interimTests)))
}
