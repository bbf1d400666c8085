package sample

import (
	"math"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

// A Slice is one side's turn on the device.
type Slice struct {
	Lead     int // untimed launches, which take the caches and the GPU back from the other side
	Launches int
}

// Estimate warms a kernel up, and says roughly how long a launch takes.
func Estimate(c Clock, p Plan, launch func() error) (Sample, error) {
	_, nanoseconds, err := warm(c, p, launch)
	return Sample{Nanoseconds: nanoseconds}, err
}

// SliceFor suits launches of so many nanoseconds. cold says that each of them
// finds the caches useless anyway.
func SliceFor(p Plan, nanoseconds float64, cold bool) Slice {
	n := int(min(max(float64(p.Turn)/nanoseconds, 1), mostLaunch))
	if cold {
		return Slice{0, n}
	}
	return Slice{(n + 1) / 2, n}
}

// SliceOverStalls suits a kernel that stalls. Each turn is as long as the survey that
// found the stalls, so it has its share of them.
func SliceOverStalls(nanoseconds float64) Slice {
	n := max(float64(surveyTime)/nanoseconds, surveyLaunches)
	n = min(n, float64(longestSurvey)/nanoseconds, mostLaunch)
	return Slice{Lead: 1, Launches: max(int(n), 1)}
}

// Time takes the turn.
func (s Slice) Time(c Clock, launch func() error) (Timing, error) {
	// Even with no launch, this wakes the threads and lines the ranks up.
	if _, err := c.Time(s.Lead, launch); err != nil {
		return Timing{}, err
	}
	return timed(c, s.Launches, launch)
}

// Alternate has two sides take turns. Each turn follows one of the other side, so
// all find the caches alike. The ratio of the two samples is the middle one of the
// ratios of neighbouring turns, of which as many have either side first.
func Alternate(p Plan, s Slice, first int, turn func(side int) (Timing, error)) (samples [2]Sample, err error) {
	const fewest = 2 * enough        // neighbours
	var usable, swamped [][2]float64 // the logarithms of both sides' times
	var latest [2]Timing
	for spent, taken := time.Duration(0), 0; ; taken++ {
		side := (first + taken) % 2
		if latest[side], err = turn(side); err != nil {
			return samples, err
		}
		spent += latest[side].Elapsed / 2 * time.Duration(s.Lead+s.Launches) / time.Duration(s.Launches)
		if taken == 0 {
			continue
		}
		pair := [2]float64{math.Log(latest[0].each(s.Launches)), math.Log(latest[1].each(s.Launches))}
		if latest[0].swamped() || latest[1].swamped() {
			swamped = append(swamped, pair)
		} else {
			usable = append(usable, pair)
		}
		// Ratios that disagree are worth twice as many turns.
		settled := spent >= p.Measure && len(usable) >= fewest && agree(usable)
		doubled := spent >= 2*p.Measure && len(usable) >= 2*fewest
		if taken%2 == 0 && (settled || doubled || spent >= longEnough) {
			break
		}
	}
	if len(usable) < enough {
		usable = append(usable, swamped...)
		swamped = nil
	}
	level := middle(usable, func(pair [2]float64) float64 { return (pair[0] + pair[1]) / 2 })
	shift := middle(usable, logRatio) / 2
	for side, logarithm := range []float64{level - shift, level + shift} {
		samples[side] = Sample{Nanoseconds: math.Exp(logarithm), Launches: s.Launches * len(usable), Discarded: len(swamped)}
	}
	return samples, nil
}

func logRatio(pair [2]float64) float64 { return pair[1] - pair[0] }

// agree reports whether the ratios are so close that their median is good to about 1.5%.
func agree(pairs [][2]float64) bool {
	ratio := middle(pairs, logRatio)
	deviation := middle(pairs, func(pair [2]float64) float64 { return math.Abs(logRatio(pair) - ratio) })
	const toStandardError = 1.86 // from a median absolute deviation to the error of a median
	return toStandardError*deviation/math.Sqrt(float64(len(pairs))) < 0.015
}

func middle(pairs [][2]float64, of func([2]float64) float64) float64 {
	values := make([]float64, len(pairs))
	for i, pair := range pairs {
		values[i] = of(pair)
	}
	return stats.Median(values)
}
