package gate

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

func TestWhatSetsTheBound(t *testing.T) {
	policyBound := Rules{Bounds: []Bound{{Bound: 0.4}}}
	waived := Rules{Waivers: []Waiver{{Ceiling: 0.5, Expires: time.Now()}}}
	for name, c := range map[string]struct {
		policy Policy
		want   float64
	}{
		"five margins":                  {Policy{}, 0.25},
		"of the policy's":               {Policy{Rules: Rules{Margins: []Margin{{Margin: 0.1}}}}, 0.5},
		"the policy":                    {Policy{Rules: policyBound}, 0.4},
		"which never cuts the margin":   {Policy{Rules: policyBound, Margin: new(0.6)}, 0.6},
		"the flag before the policy":    {Policy{Rules: policyBound, Bound: new(0.1)}, 0.1},
		"strict before both":            {Policy{Rules: policyBound, Bound: new(0.1), Strict: true}, 0.05},
		"a waiver moves it":             {Policy{Rules: waived}, 0.75},
		"one that has expired does not": {Policy{Rules: waived, Now: time.Now().AddDate(0, 0, 2)}, 0.25},
	} {
		base := parse(t, times("A", 100))
		assert.InDelta(t, c.want, Judge(base, base, c.policy).Cases[0].Bound, 1e-12, name)
	}
}

func TestAPassStatesItsWorstUpperEnd(t *testing.T) {
	r := Judge(parse(t, times("A", 100)+times("B", 100)), parse(t, times("A", 100)+lines("B", 10, 105, 15, "ns/op")), Policy{})
	require.Equal(t, Pass, r.Verdict)
	upper, ok := r.Upper()
	assert.True(t, ok)
	assert.InDelta(t, r.Cases[1].High, upper, 1e-12)
	assert.Greater(t, upper, 0.1)
}

func TestAnUndecidedCaseGetsItsRemedy(t *testing.T) {
	r := Judge(parse(t, times("A", 100)), parse(t, lines("A", 10, 105, 60, "ns/op")), Policy{})
	r.Advise("measure more")
	assert.Regexp(t, `^undecided: it may be \d+\.\d% slower, and its bound is 25%$`, r.Cases[0].Reason)
	assert.Equal(t, []string{"1 case is undecided: it is shown neither to be slower nor to be within its bound; measure more"}, r.Obstacles)
}

func TestPairsAreHeldToTheBoundToo(t *testing.T) {
	r, err := noisyPairer{slowdowns: []float64{0.05}, noise: 0.8, timeIsUp: true}.run(Policy{}, 1)
	require.NoError(t, err)
	assert.True(t, r.Cases[0].Undecided)
	assert.Equal(t, 3, r.ExitCode())
}

func TestALostRowIsNoNewCase(t *testing.T) {
	expected := parse(t, times("B", 100))
	expected.Lost = []result.LostRow{{File: "a.csv", Key: result.ID{Name: "A"}.Key()}}
	r := Judge(expected, parse(t, times("A", 300)+times("B", 100)), Policy{})
	assert.Equal(t, Missing, r.Cases[1].Verdict)
	assert.Equal(t, 3, r.ExitCode())
	assert.Contains(t, r.Obstacles[0], "gone from the baseline's a.csv")
}

func TestAChangeLiesWithinItsInterval(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	clusters := func(share float64) (text string) {
		for range 20 {
			time := 100 + random.Float64()
			if random.Float64() < share {
				time *= 2
			}
			text += fmt.Sprintf("BenchmarkA 1 %v ns/op\n", time)
		}
		return text
	}
	for range 200 {
		c := Judge(parse(t, clusters(0.4)), parse(t, clusters(0.6)), Policy{}).Cases[0]
		assert.True(t, c.Low <= c.Change && c.Change <= c.High, "%v is outside %v to %v", c.Change, c.Low, c.High)
	}
}
