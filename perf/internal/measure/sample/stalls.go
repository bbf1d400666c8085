package sample

import (
	"math"
	"time"
)

// The median batch ignores what the machine does to a few batches. It would just as
// well ignore a kernel that is very slow on every twentieth launch. The two differ in
// that the kernel's stalls keep coming. So a survey times many more launches than a
// sample does, and a kernel stalls if several surveys in a row show it.
const (
	surveyTime     = 60 * time.Millisecond
	surveyLaunches = 50 // consecutive ones, however long they take
	longestSurvey  = time.Second
	surveys        = 5
	// A batch is irregular if it differs from the median one by more than this factor.
	irregular = 1.25
	// A batch that was preempted comes back to cold caches, and its own time is only
	// an estimate. It is irregular only if it is this much slower.
	irregularIfPreempted = 3
)

// Stalling is what is known of a kernel's stalls.
type Stalling int

// The states of that knowledge.
const (
	MayStall    Stalling = iota
	DidNotStall          // when its baseline was recorded
	DoesStall
)

// Survey is Take, and also finds out whether the kernel stalls. If it does, the
// sample is the mean of all the launches.
func Survey(c Clock, p Plan, launch func() error, known Stalling) (Sample, error) {
	threshold := p.StallShare
	if known == DidNotStall {
		threshold *= 1.5 // or a kernel near it would be measured now in one way, now in the other
	}
	n, _, err := warm(c, p, launch)
	if err != nil {
		return Sample{}, err
	}
	all := series{size: n}
	needed := surveys
	if known == DoesStall {
		needed = 1
	}
	for range needed {
		s, err := timeSeries(c, n, launch, length{least: surveyTime, batches: max((surveyLaunches+n-1)/n, enough), most: longestSurvey})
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

// irregularShare is the relative error of the median batch that is due to irregular ones.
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

func (s series) mean() Sample {
	total := 0.0
	for _, t := range s.times {
		total += t
	}
	return Sample{Nanoseconds: total / float64(len(s.times)), Launches: s.size * len(s.times), Discarded: s.discarded, Stalls: true}
}
