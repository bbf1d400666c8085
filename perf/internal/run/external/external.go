// Package external takes samples from programs that know nothing of the harness: test binaries
// with ordinary Benchmark functions, and any command. Such a program times itself, and a process
// of it gives at most one sample of a case. Package runner makes rounds and turns of those.
package external

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

// A Source is a program that gives samples. It serves one goroutine.
type Source interface {
	// Config returns the configuration lines that describe the program.
	Config(ctx context.Context) result.Config
	// List runs the program to find its cases, in the families that are wanted. Where the program
	// fails before it has named them all, the expected cases stand in for the rest.
	List(ctx context.Context, wanted func(family string) bool, expected []result.ID) ([]result.ID, error)
	// Failed reports whether List has seen the program fail as a whole.
	Failed() bool
	// Batches divides cases into the groups that one process measures in a round.
	Batches(ids []result.ID) [][]result.ID
	// CanSelect reports whether a process can measure any one of the cases without the others, at
	// little extra cost. Turns are then much shorter, and so cancel more of the noise.
	CanSelect() bool
	// Sample runs one process for a batch. Each of the batch's cases has a sample, a failure
	// or a skip in the outcome. An error means that the run cannot go on.
	Sample(ctx context.Context, batch []result.ID, r Request) (Outcome, error)
}

// A Request says how to take a sample.
type Request struct {
	// InTurns says that the sample is paired with one of another program, so it has to be taken now.
	InTurns bool
	// Iterations fixes their number, if the source can. With 0 the program chooses it.
	Iterations int
}

// An Outcome is what one process gave.
type Outcome struct {
	*result.Set
	// Messages are the last lines that the process printed, if it failed.
	Messages []string
	// Telemetry has the GPU's readings during the process, by unit.
	Telemetry map[string]float64

	elapsed time.Duration // of a command
}

// Options say how to run a program.
type Options struct {
	Timeout time.Duration // for one process
	// Watch calls run, and returns the GPU's telemetry for that time.
	Watch func(ctx context.Context, run func()) (map[string]float64, error)
}

// New returns the source for a program of the kind process.GoBenchmarks or process.Command.
func New(p process.Program, o Options) Source {
	if p.Kind == process.Command {
		return &command{program: p, Options: o}
	}
	return &goBenchmarks{program: p, Options: o, families: map[string][]result.ID{}, found: map[result.ID]finding{}}
}

// An ending is how a process ended.
type ending struct {
	elapsed   time.Duration
	failure   string // empty if it exited with status 0
	telemetry map[string]float64
}

// run runs a program once, under the watchdog.
func (o Options) run(ctx context.Context, p process.Program, stdout, stderr io.Writer) (ending, error) {
	var exit process.Exit
	var runErr error
	telemetry, watchErr := o.Watch(ctx, func() {
		limited, cancel := context.WithTimeout(ctx, o.Timeout)
		defer cancel()
		exit, runErr = process.RunOnce(limited, p, stdout, stderr)
	})

	end := ending{elapsed: exit.Elapsed, telemetry: telemetry}
	switch {
	case ctx.Err() != nil:
		return end, ctx.Err()
	case watchErr != nil:
		return end, fmt.Errorf("read the GPU's telemetry: %w", watchErr)
	case errors.Is(runErr, context.DeadlineExceeded):
		end.failure = process.HangError("it", o.Timeout).Error()
	case runErr != nil:
		return end, fmt.Errorf("start %s: %w", p, runErr)
	case exit.Status != nil:
		end.failure = fmt.Sprintf("its process ended (%v)", exit.Status)
	}
	return end, nil
}
