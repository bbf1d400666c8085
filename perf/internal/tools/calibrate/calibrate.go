// Package calibrate finds out what a gate can detect on a machine. It runs the gate on unchanged
// code, to count false alarms. Then it gives the cases more and more extra work, until the gate
// has caught each of them.
package calibrate

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/run/progress"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// A Trial runs the gate once. extraWork has the cases to slow down, each by a share of its time.
type Trial func(extraWork map[result.ID]float64) (*gate.Report, error)

// A Plan says which trials to make.
type Plan struct {
	Runs      int       // of unchanged code
	Slowdowns []float64 // to try, smallest first, until each case has been caught
}

// A Report is what the trials showed.
type Report struct {
	Gate, Device, Class string

	Runs      int // of unchanged code
	Red       int // how many of those ended in a regression
	Undecided int // how many had no verdict
	Cases     []*Case
}

// A Case is what the trials showed of one case.
type Case struct {
	result.ID
	Margin float64

	// With unchanged code:
	FalseAlarms int
	Noise       float64 // the largest change, either way

	// With the most extra work that the case was given:
	Tried  float64 // that work; 0 if it was given none
	Seen   float64 // the change that the gate reported
	Caught bool    // the gate called the case slower
}

// Suggested is a margin of twice the case's noise, rounded up to a whole percent.
func (c *Case) Suggested() float64 {
	percent := math.Ceil(200*c.Noise - 1e-9) // so that a rounding error does not add one
	return max(percent, 1) / 100
}

// ErrFailed is wrapped when a case fails, which ends the calibration.
var ErrFailed = errors.New("failed")

// Run makes the trials. If it returns an error, the report has the trials that were finished.
func Run(p Plan, trial Trial, log *progress.Log) (*Report, error) {
	c := &calibration{trial: trial, log: log, report: &Report{}, byID: map[result.ID]*Case{}}
	err := c.follow(p)
	order := result.Order()
	slices.SortFunc(c.report.Cases, func(a, b *Case) int { return order(a.ID, b.ID) })
	return c.report, err
}

// A calibration is the state of Run.
type calibration struct {
	trial  Trial
	log    *progress.Log
	report *Report
	byID   map[result.ID]*Case // the report's cases
}

func (c *calibration) follow(p Plan) error {
	for run := range p.Runs {
		c.log.Printf("unchanged code, run %d of %d", run+1, p.Runs)
		if err := c.tryUnchanged(); err != nil {
			return err
		}
	}
	for _, slowdown := range p.Slowdowns {
		if err := c.trySlowdown(slowdown); err != nil {
			return err
		}
	}
	return nil
}

// tryUnchanged runs the gate without extra work, and records the noise and the false alarms.
func (c *calibration) tryUnchanged() error {
	verdict, err := c.runGate(nil)
	if err != nil {
		return err
	}
	c.report.Runs++
	switch verdict.Verdict {
	case gate.Regression:
		c.report.Red++
	case gate.Incomplete:
		c.report.Undecided++
	}
	for _, judged := range verdict.Cases {
		if judged.Comparison == nil {
			continue
		}
		record := c.byID[judged.ID]
		if record == nil {
			record = &Case{ID: judged.ID, Margin: judged.Margin}
			c.byID[judged.ID] = record
			c.report.Cases = append(c.report.Cases, record)
		}
		record.Noise = max(record.Noise, math.Abs(judged.Change))
		if judged.Verdict == gate.Slower {
			record.FalseAlarms++
		}
	}
	return nil
}

// trySlowdown runs the gate with extra work in each case that has not been caught yet. It leaves
// out the cases whose margin allows this slowdown.
func (c *calibration) trySlowdown(slowdown float64) error {
	extraWork := map[result.ID]float64{}
	for _, record := range c.report.Cases {
		if !record.Caught && slowdown > record.Margin {
			extraWork[record.ID] = slowdown
		}
	}
	if len(extraWork) == 0 {
		return nil
	}
	c.log.Printf("%s with %s more work", plural.Count(len(extraWork), "case"), gate.Percent(slowdown))
	verdict, err := c.runGate(extraWork)
	if err != nil {
		return err
	}
	for _, judged := range verdict.Cases {
		if extraWork[judged.ID] == 0 || judged.Comparison == nil {
			continue
		}
		record := c.byID[judged.ID]
		record.Tried = slowdown
		record.Seen = judged.Change
		record.Caught = judged.Verdict == gate.Slower
	}
	return nil
}

// runGate makes one trial. It is an error if a case failed, or if anything but noise kept the gate
// from a verdict.
func (c *calibration) runGate(extraWork map[result.ID]float64) (*gate.Report, error) {
	verdict, err := c.trial(extraWork)
	if err != nil {
		return nil, err
	}
	for _, judged := range verdict.Cases {
		if judged.Verdict == gate.Failed {
			return nil, fmt.Errorf("%s %w: %s", judged.Name, ErrFailed, judged.Reason)
		}
	}
	for _, judged := range verdict.Cases {
		if judged.Verdict == gate.Missing {
			return nil, fmt.Errorf("%s has no verdict: %s", judged.Name, judged.Reason)
		}
	}
	if len(verdict.Obstacles) > 0 {
		return nil, errors.New(verdict.Obstacles[0])
	}
	return verdict, nil
}
