package calibrate

import (
	"context"
	"fmt"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/judge/policy"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

// ParsePlan takes the values of --runs and --slowdowns.
func ParsePlan(runs int, slowdowns []string) (Plan, error) {
	const mostSlowdown = 100
	p := Plan{Runs: runs}
	if runs < 1 {
		return p, fmt.Errorf("--runs is %d: expected 1 or more", runs)
	}
	for _, text := range slowdowns {
		share, err := policy.ParseSlowdown(text)
		if err != nil {
			return p, fmt.Errorf("--slowdowns has %q: %w", text, err)
		}
		if share > mostSlowdown {
			return p, fmt.Errorf("--slowdowns has %q: expected at most %s", text, gate.Percent(mostSlowdown))
		}
		p.Slowdowns = append(p.Slowdowns, share)
	}
	slices.Sort(p.Slowdowns)
	return p, nil
}

// OnDevice is Run with real trials of a command, which is "ab" or "check". The report is nil
// if no run was finished.
func OnDevice(ctx context.Context, o job.Options, command string, p Plan) (*Report, error) {
	o.Policy.Rules.Waivers = nil // a waiver would hide an alarm
	pair, err := job.OpenPair(ctx, [2]job.Options{o, o})
	if err != nil {
		return nil, err
	}
	defer pair.Close()
	newSide := pair.New.Runner()
	if slices.ContainsFunc(newSide.Programs, func(p process.Program) bool { return p.Kind != process.Worker }) {
		o.Log.Printf("no work can be added to a program without the harness, so its measured times are scaled up instead")
	}
	trial := func(extraWork map[result.ID]float64) (*gate.Report, error) {
		newSide.ExtraWork = extraWork
		if command == "check" {
			return trialOfCheck(ctx, pair)
		}
		verdict, _, err := pair.Judge(ctx)
		return verdict, err
	}
	r, err := Run(p, trial, o.Log)
	if r.Runs == 0 {
		return nil, err
	}
	r.Gate = command
	r.Device = newSide.Config()[result.Device]
	r.Class = newSide.Class
	return r, err
}

// trialOfCheck checks the new side against a baseline in memory, which the old side records
// before the first trial.
func trialOfCheck(ctx context.Context, pair *job.Pair) (*gate.Report, error) {
	if !pair.New.HasBaseline() {
		set, err := pair.Old.Reference(ctx, job.RecordRounds, false)
		if err != nil {
			return nil, err
		}
		if err := pair.New.Expect(ctx, set); err != nil {
			return nil, err
		}
	}
	return pair.New.CheckAsAnotherBuild(ctx)
}
