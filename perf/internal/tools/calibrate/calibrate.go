// Package calibrate finds out what a gate can see on a machine: it runs the gate
// on unchanged code, and then on code that has been given more and more work.
package calibrate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/run/progress"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// A Trial runs the gate once, with work added to some cases as shares of their time.
type Trial func(burdens map[result.ID]float64) (*gate.Report, error)

// A Plan says which trials to make.
type Plan struct {
	Runs      int       // of unchanged code
	Slowdowns []float64 // to try, smallest first, until each case has been caught
}

// A Report is what the trials showed.
type Report struct {
	Gate, Device, Class string
	Runs, Red           int
	Undecided           int // runs that were not red, and had no verdict
	Cases               []*Case
}

// A Case is what the gate can see of one.
type Case struct {
	result.ID
	Margin      float64
	FalseAlarms int
	Noise       float64 // the largest change, either way, of unchanged code
	// Tried is the most work that was added, or 0. Seen is the change that the gate
	// then reported, and Caught says that it called the case slower.
	Tried, Seen float64
	Caught      bool
}

// Suggested is a margin with room for twice the noise that was met, in whole percent.
func (c *Case) Suggested() float64 { return max(math.Ceil(200*c.Noise-1e-9), 1) / 100 }

// ErrFailed is wrapped when a case fails, which ends the calibration.
var ErrFailed = errors.New("failed")

// Run makes the trials. With an error the report has those that were finished.
func Run(p Plan, trial Trial, log *progress.Log) (*Report, error) {
	r, order := &Report{}, result.Order()
	defer func() { slices.SortFunc(r.Cases, func(a, b *Case) int { return order(a.ID, b.ID) }) }()
	cases := map[result.ID]*Case{}
	for run := range p.Runs {
		log.Printf("unchanged code, run %d of %d", run+1, p.Runs)
		verdict, err := judged(trial(nil))
		if err != nil {
			return r, err
		}
		r.Runs++
		switch verdict.Verdict {
		case gate.Regression:
			r.Red++
		case gate.Incomplete:
			r.Undecided++
		}
		for _, c := range verdict.Cases {
			if c.Comparison == nil {
				continue
			}
			if cases[c.ID] == nil {
				cases[c.ID] = &Case{ID: c.ID, Margin: c.Margin}
				r.Cases = append(r.Cases, cases[c.ID])
			}
			if cases[c.ID].Noise = max(cases[c.ID].Noise, math.Abs(c.Change)); c.Verdict == gate.Slower {
				cases[c.ID].FalseAlarms++
			}
		}
	}
	for _, slowdown := range p.Slowdowns {
		burdens := map[result.ID]float64{}
		for _, c := range r.Cases {
			if !c.Caught && slowdown > c.Margin {
				burdens[c.ID] = slowdown
			}
		}
		if len(burdens) == 0 {
			continue
		}
		log.Printf("%s with %s more work", plural.Count(len(burdens), "case"), gate.Percent(slowdown))
		verdict, err := judged(trial(burdens))
		if err != nil {
			return r, err
		}
		for _, c := range verdict.Cases {
			if burdens[c.ID] == 0 || c.Comparison == nil {
				continue
			}
			ours := cases[c.ID]
			ours.Tried, ours.Seen, ours.Caught = slowdown, c.Change, c.Verdict == gate.Slower
		}
	}
	return r, nil
}

// judged refuses a trial that gave no verdict, unless the only reason is noise.
func judged(r *gate.Report, err error) (*gate.Report, error) {
	if err != nil {
		return nil, err
	}
	for _, c := range r.Cases {
		switch c.Verdict {
		case gate.Failed:
			return nil, fmt.Errorf("%s %w: %s", c.Name, ErrFailed, c.Reason)
		case gate.Missing:
			err = cmp.Or(err, fmt.Errorf("%s has no verdict: %s", c.Name, c.Reason))
		}
	}
	if err == nil && len(r.Obstacles) > 0 {
		err = errors.New(r.Obstacles[0])
	}
	return r, err
}
