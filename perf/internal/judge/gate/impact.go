package gate

import "github.com/kernelgate/kernelgate/perf/mlp"

// An Impact predicts what a report's changes do to a training step. Package plan computes it.
// It does not affect the verdict.
type Impact struct {
	Step  string
	Class string // if the report has several classes, the one that fares worst
	// Obstacle says why there is no prediction. The fields below are then empty.
	Obstacle      string
	Before, After float64        // the step's time in seconds
	Causes        []Contribution // the largest first
	// BestBefore and BestAfter are the fastest layouts with as many devices as the step has.
	// They are zero if none fits in memory.
	BestBefore, BestAfter mlp.Layout
	Caveats               []string
}

// A Contribution is a case that changed, and so changes the step's time.
type Contribution struct {
	Name   string
	Change float64 // in the case's own time
	Effect float64 // the change in the step's time from this case alone
}

// Change is the relative change in the step's time: positive is worse.
func (i *Impact) Change() float64 { return i.After/i.Before - 1 }
