package sample

import (
	"math"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

// A Slice is the size of one side's turn on the device.
type Slice struct {
	Lead     int // untimed launches, which take the caches and the GPU back from the other side
	Launches int // timed launches
}

// Estimate warms a kernel up, and says roughly how long a launch takes.
func Estimate(c Clock, p Plan, launch func() error) (Sample, error) {
	_, nanoseconds, err := warmUp(c, p, launch)
	return Sample{Nanoseconds: nanoseconds}, err
}

// SliceFor suits launches of so many nanoseconds. cold says that the data is too large for
// the caches, so that there is nothing for untimed launches to take back.
func SliceFor(p Plan, nanoseconds float64, cold bool) Slice {
	fitting := max(float64(p.Turn)/nanoseconds, 1)
	launches := int(min(fitting, largestBatch))
	if cold {
		return Slice{Lead: 0, Launches: launches}
	}
	return Slice{Lead: (launches + 1) / 2, Launches: launches}
}

// SliceOverStalls suits a kernel that stalls. Each turn is as long as the survey that
// found the stalls, so each has its share of them.
func SliceOverStalls(nanoseconds float64) Slice {
	launches := max(float64(surveyTime)/nanoseconds, surveyLaunches)
	launches = min(launches, float64(longestSurvey)/nanoseconds, largestBatch)
	return Slice{Lead: 1, Launches: max(int(launches), 1)}
}

// Time takes the turn.
func (s Slice) Time(c Clock, launch func() error) (Timing, error) {
	// Even with no launch, this wakes the threads and lines the ranks up.
	if _, err := c.Time(s.Lead, launch); err != nil {
		return Timing{}, err
	}
	return timeBatch(c, s.Launches, launch)
}

// Alternate has two sides take turns, and returns a sample of each. turn times one turn of a side.
//
// Each turn follows one of the other side, so all turns find the caches alike. Every two
// neighbouring turns give a ratio of the sides' times, and the ratio of the two samples is the
// median of those. A drift of the machine cancels out, because each side comes first in half
// of the neighbours.
func Alternate(p Plan, s Slice, first int, turn func(side int) (Timing, error)) ([2]Sample, error) {
	var (
		latest    [2]Timing // each side's last turn
		usable    []turnPair
		preempted []turnPair    // in which either turn was mostly preempted
		spent     time.Duration // by one side, with its untimed launches
	)
	for i := 0; ; i++ {
		side := (first + i) % 2
		timing, err := turn(side)
		if err != nil {
			return [2]Sample{}, err
		}
		latest[side] = timing
		spent += (timing.Elapsed + timing.Untimed) / 2 * time.Duration(s.Lead+s.Launches) / time.Duration(s.Launches)
		if i == 0 {
			continue
		}
		pair := turnPair{
			math.Log(latest[0].perLaunch(s.Launches)),
			math.Log(latest[1].perLaunch(s.Launches)),
		}
		if latest[0].mostlyPreempted() || latest[1].mostlyPreempted() {
			preempted = append(preempted, pair)
		} else {
			usable = append(usable, pair)
		}
		balanced := i%2 == 0 // each side has come first in as many pairs
		if balanced && hasEnoughTurns(p, spent, usable) {
			break
		}
	}
	if len(usable) < fewestBatches {
		usable = append(usable, preempted...)
		preempted = nil
	}

	level := medianOf(usable, turnPair.logMean)
	shift := medianOf(usable, turnPair.logRatio) / 2
	var samples [2]Sample
	for side, logTime := range []float64{level - shift, level + shift} {
		samples[side] = Sample{
			Nanoseconds: math.Exp(logTime),
			Launches:    s.Launches * len(usable),
			Discarded:   len(preempted),
		}
	}
	return samples, nil
}

// A turnPair is two neighbouring turns. It has the logarithm of each side's time for a launch.
type turnPair [2]float64

func (p turnPair) logMean() float64 { return (p[0] + p[1]) / 2 }

func (p turnPair) logRatio() float64 { return p[1] - p[0] }

// hasEnoughTurns reports whether Alternate can stop. Ratios that disagree get twice as many turns.
func hasEnoughTurns(p Plan, spent time.Duration, usable []turnPair) bool {
	const fewestPairs = 2 * fewestBatches
	switch {
	case spent >= longestSample:
		return true
	case spent >= 2*p.Measure && len(usable) >= 2*fewestPairs:
		return true
	case spent >= p.Measure && len(usable) >= fewestPairs:
		return ratiosAgree(usable)
	}
	return false
}

// ratiosAgree reports whether the ratios are so close that their median is good to about 1.5%.
func ratiosAgree(pairs []turnPair) bool {
	median := medianOf(pairs, turnPair.logRatio)
	deviation := medianOf(pairs, func(pair turnPair) float64 { return math.Abs(pair.logRatio() - median) })
	const toStandardError = 1.86 // from a median absolute deviation to the error of a median
	standardError := toStandardError * deviation / math.Sqrt(float64(len(pairs)))
	return standardError < 0.015
}

func medianOf(pairs []turnPair, value func(turnPair) float64) float64 {
	values := make([]float64, len(pairs))
	for i, pair := range pairs {
		values[i] = value(pair)
	}
	return stats.Median(values)
}
