package gate

import (
	"fmt"
	"math"
)

// interimTests are the numbers of pairs after which a case is tested, and may stop.
// Each test is another chance to be wrong, so they share the significance levels.
var interimTests = []int{6, 9, 13, 20, 32, 56, 96}

const (
	// pairedLevel is the chance, over a whole run, of calling any case slower that is within its margin.
	pairedLevel = 0.02
	// clearingLevel is the chance, at one interim test, of calling a case same that is beyond its margin.
	clearingLevel = 1.0 / 64
	// usualPairs is the least that a slower case gets within the usual time budget.
	usualPairs = 32
)

// interimLevel is the share of pairedLevel for one test of one case.
func interimLevel(cases int) float64 { return pairedLevel / float64(max(cases, 1)*len(interimTests)) }

// pairsNeeded is the least number of pairs that can show a case to be slower.
func pairsNeeded(cases int) int { return int(math.Ceil(-math.Log2(interimLevel(cases)))) }

// comparePairs judges samples that were taken in turns, by a signed-rank test that is shifted by
// the margin. It works on the logarithms of the pairs' ratios. It sets c.Comparison.
func (j *judge) comparePairs(c *Case) (Verdict, string) {
	before := c.Before.Costs()
	after := c.After.Costs()
	logRatios := make([]float64, min(len(before), len(after)))
	for i := range logRatios {
		logRatios[i] = math.Log(after[i] / before[i])
	}
	averages := newWalshAverages(logRatios)

	margin := j.policy.MarginOf(*c)
	limit := math.Log1p(margin)
	level := interimLevel(j.caseCount())
	low, high := averages.bounds(intervalLevel)
	atLeast, _ := averages.bounds(level)
	_, atMost := averages.bounds(clearingLevel)

	// A case within its margin stops early. Had it been slower it would have gone on, so its
	// sensitivity is reckoned for the usual number of pairs.
	decidingBound := atLeast
	if atMost <= limit {
		decidingBound, _ = newWalshAverages(repeatUpTo(logRatios, usualPairs)).bounds(level)
	}
	c.Comparison = &Comparison{
		Change:     math.Expm1(averages.estimate()),
		Low:        math.Expm1(low),
		High:       math.Expm1(high),
		Margin:     margin,
		Detectable: math.Expm1(limit + averages.estimate() - decidingBound),
	}

	switch {
	case atLeast > limit:
		return Slower, Circumstances(c.Earlier, c.Latest)
	case atMost < -limit:
		return Faster, ""
	case atMost <= limit:
		return Same, ""
	case math.IsInf(atLeast, -1):
		return Noisy, fmt.Sprintf("too few pairs: %d, and %d are needed", len(logRatios), pairsNeeded(j.caseCount()))
	}
	return Noisy, fmt.Sprintf("%d pairs were taken", len(logRatios))
}
