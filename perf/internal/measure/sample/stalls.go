package sample

import (
	"math"
	"time"
)

// A kernel stalls if some of its launches, such as every twentieth, take far longer than the
// others. The median batch hides that, just as it hides what a busy machine does to a few batches.
// The difference is that a kernel's stalls keep coming. So a survey times many more launches than
// a sample does, and a kernel counts as stalling if several surveys in a row show it.
const (
	surveyTime     = 60 * time.Millisecond // the least time of a survey
	surveyLaunches = 50                    // the least launches of a survey
	longestSurvey  = time.Second
	surveys        = 5 // in a row, to show that a kernel stalls
	// A batch is irregular if it differs from the median one by more than this factor.
	irregular = 1.25
	// A batch that was preempted comes back to cold caches, and its own time is only
	// an estimate. It is irregular only if it is this much slower.
	irregularIfPreempted = 3
)

// Stalling is what is known of a kernel's stalls.
type Stalling int

// The values of Stalling.
const (
	MayStall    Stalling = iota // nothing is known
	DidNotStall                 // it did not when its baseline was recorded
	DoesStall
)

// Survey is Take, and also finds out whether the kernel stalls. If it does, the
// sample is the mean of all the launches.
func Survey(c Clock, p Plan, launch func() error, known Stalling) (Sample, error) {
	threshold := p.StallShare
	if known == DidNotStall {
		// Otherwise a kernel near the threshold would be timed now in one way, now in the other.
		threshold *= 1.5
	}
	batchSize, _, err := warmUp(c, p, launch)
	if err != nil {
		return Sample{}, err
	}
	length := seriesLength{
		leastTime:    surveyTime,
		leastBatches: max((surveyLaunches+batchSize-1)/batchSize, fewestBatches),
		mostTime:     longestSurvey,
	}
	all := series{batchSize: batchSize}
	needed := surveys
	if known == DoesStall {
		needed = 1
	}
	for range needed {
		s, err := timeSeries(c, batchSize, launch, length)
		if err != nil {
			return Sample{}, err
		}
		all.times = append(all.times, s.times...)
		all.discarded += s.discarded
		if known != DoesStall && s.irregularShare() < threshold {
			return all.median(), nil
		}
	}
	return all.mean(), nil
}

// irregularShare is how far the irregular batches move the mean away from the median, as a
// share of the median.
func (s series) irregularShare() float64 {
	median := s.median().Nanoseconds
	missed := 0.0
	for i, t := range s.times {
		if s.preempted[i] && t < median*irregularIfPreempted {
			continue
		}
		if t > median*irregular || t < median/irregular {
			missed += t - median
		}
	}
	return math.Abs(missed) / (median * float64(len(s.times)))
}

// mean makes the sample of a kernel that stalls.
func (s series) mean() Sample {
	total := 0.0
	for _, t := range s.times {
		total += t
	}
	return Sample{
		Nanoseconds: total / float64(len(s.times)),
		Launches:    s.batchSize * len(s.times),
		Discarded:   s.discarded,
		Stalls:      true,
	}
}
