package gate

import (
	"fmt"
	"math"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// looks are the numbers of pairs after which a case is judged, and may stop.
// Each look is another chance to be wrong, so they share the levels.
var looks = []int{6, 9, 13, 20, 32, 56, 96}

const (
	// One-sided: that a run has a case called slower which is within its margin.
	pairedLevel = 0.02
	// One-sided, at one look: that a case beyond its margin is called same.
	clearingLevel = 1.0 / 64
	// A slower case gets at least this many pairs within the usual budget.
	usualPairs = 32
)

func lookLevel(cases int) float64 { return pairedLevel / float64(max(cases, 1)*len(looks)) }

// pairsNeeded is the least number of pairs that can show a case to be slower.
func pairsNeeded(cases int) int { return int(math.Ceil(-math.Log2(lookLevel(cases)))) }

// comparePairs fills in c.Comparison by a signed-rank test of the pairs' ratios.
func (j *judge) comparePairs(c *Case) (Verdict, string) {
	before, after := c.Before.Costs(), c.After.Costs()
	differences := make([]float64, min(len(before), len(after)))
	for i := range differences {
		differences[i] = math.Log(after[i] / before[i])
	}
	margin, w := j.policy.MarginOf(c.Latest), newWalsh(differences)
	change := math.Expm1(w.centre())
	low, high := w.bounds(intervalLevel)
	corrected := lookLevel(j.cases())
	shown, _ := w.bounds(corrected)
	_, cleared := w.bounds(clearingLevel)
	limit := math.Log1p(margin)
	leastShown := shown
	if cleared <= limit { // it stopped early, and would have gone on if it were slower
		leastShown, _ = newWalsh(continued(differences, usualPairs)).bounds(corrected)
	}
	c.Basis = Turns
	c.Comparison = &Comparison{
		Change: change, Low: math.Expm1(low), High: math.Expm1(high), P: pValue(c.Before.Values, c.After.Values),
		Margin: margin, Detectable: math.Expm1(limit + w.centre() - leastShown),
	}
	switch {
	case shown > limit:
		return Slower, Circumstances(c.Earlier, c.Latest)
	case cleared < -limit:
		return Faster, ""
	case cleared <= limit:
		return Same, ""
	case math.IsInf(shown, -1):
		return Noisy, fmt.Sprintf("too few pairs: %d, and %d are needed", len(differences), pairsNeeded(j.cases()))
	}
	return Noisy, fmt.Sprintf("%d pairs were taken", len(differences))
}

// A Pairer adds pairs of samples to two sides.
type Pairer interface {
	// Take adds so many pairs of the cases, which for nil ids are all. Once its
	// time is up it stops, though not before least of them, and reports that.
	Take(ids []result.ID, pairs, least int) (timeIsUp bool, err error)
}

// PairedSequence has m fill both sides, and judges them. If m fails, the report covers
// what there is.
func PairedSequence(before, after *result.Set, p Policy, m Pairer) (*Report, error) {
	p.Paired = true
	j := &judge{expected: before, run: after, policy: p}
	err := j.pair(nil, m)
	if err != nil {
		after.Aborted = err.Error()
	}
	return Judge(before, after, p), err
}

// pair takes the looks. Only the cases that are still in doubt go on to the next.
func (j *judge) pair(ids []result.ID, m Pairer) error {
	taken := 0
	for _, look := range looks {
		needed := max(pairsNeeded(j.cases()), looks[0])
		timeIsUp, err := m.Take(ids, look-taken, min(look, needed)-taken)
		if err != nil {
			return err
		}
		taken = look
		ids = idsOf(j.all(), Case.inDoubt)
		if ids == nil || timeIsUp && look >= pairsNeeded(j.cases()) {
			break
		}
	}
	return nil
}

func idsOf(cases []Case, wanted func(Case) bool) (ids []result.ID) {
	for _, c := range cases {
		if wanted(c) {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// walsh is the means of every two differences, and of each with itself, sorted. A
// signed-rank test against a shift counts those below the shift, so the mean of a
// certain rank is a confidence bound.
type walsh struct {
	means []float64
	n     int
}

func newWalsh(differences []float64) walsh {
	w := walsh{n: len(differences)}
	for i, a := range differences {
		for _, b := range differences[i:] {
			w.means = append(w.means, (a+b)/2)
		}
	}
	slices.Sort(w.means)
	return w
}

// centre is Hodges and Lehmann's estimate.
func (w walsh) centre() float64 {
	return (w.means[(len(w.means)-1)/2] + w.means[len(w.means)/2]) / 2
}

// bounds returns one-sided confidence bounds, each at the given level. With too few
// differences they are infinite.
func (w walsh) bounds(level float64) (low, high float64) {
	// chance[s] is that the ranks with a negative sign add up to s.
	chance := make([]float64, len(w.means)/2+1)
	chance[0] = 1
	for rank := 1; rank <= w.n; rank++ {
		for s := len(chance) - 1; s >= 0; s-- {
			if chance[s] /= 2; s >= rank {
				chance[s] += chance[s-rank] / 2
			}
		}
	}
	low, high = math.Inf(-1), math.Inf(1)
	for s, total := 0, chance[0]; total <= level; total += chance[s] {
		low, high = w.means[s], w.means[len(w.means)-1-s]
		s++
	}
	return low, high
}
