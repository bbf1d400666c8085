package gate

import "github.com/kernelgate/kernelgate/perf/mlp"

// An Impact predicts what a report's changes do to a training step. It does not
// affect the verdict.
type Impact struct {
	Step  string
	Class string // if the report has several: the one that fares worst
	// Obstacle says why there is no prediction. The rest is then empty.
	Obstacle      string
	Before, After float64 // seconds
	Causes        []Cause // the largest first
	// The best layouts of as many devices. They are zero if none fits in memory.
	BestBefore, BestAfter mlp.Layout
	Caveats               []string
}

// A Cause is a case that changed, and the relative change in the step's time that it
// would bring by itself.
type Cause struct {
	Name           string
	Change, Effect float64
}

// Change is the relative change in the step's time: positive is worse.
func (i *Impact) Change() float64 { return i.After/i.Before - 1 }
