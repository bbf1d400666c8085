package job

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// Against measures the job in turns with an old one on the same device, and judges
// it. The cases of the old one are expected. Errors are as for Check.
func (j *Job) Against(ctx context.Context, old *Job) (*gate.Report, [2]*result.Set, error) {
	p := j.newPairer(ctx, old.runner)
	p.cases = [2][]runner.Case{old.Cases, j.Cases}
	for side, cases := range p.cases {
		for _, c := range cases {
			p.Sets[side].Case(c.ID())
		}
	}
	// A case that has left or joined the suite is compared all the same.
	seen := map[result.ID]bool{}
	for _, c := range slices.Concat(old.Cases, j.Cases) {
		was, before := old.known[c.ID()]
		if is, after := j.known[c.ID()]; before && after && !seen[c.ID()] {
			p.matches, seen[c.ID()] = append(p.matches, runner.Match{was, is}), true
		}
	}
	report, err := gate.PairedSequence(p.Sets[0], p.Sets[1], j.Policy, p)
	if err != nil && (ctx.Err() != nil || !slices.ContainsFunc(p.Sets[:], hasOutcome)) {
		return nil, p.Sets, err
	}
	p.remark(report)
	report.Configs = [2][]result.Config{{old.runner.Config()}, {j.runner.Config()}}
	report.Notes = append(report.Notes, j.reviewPolicy()...)
	return report, p.Sets, nil
}

// A pairer implements gate.Pairer.
type pairer struct {
	*runner.Pair
	ctx      context.Context
	matches  []runner.Match
	cases    [2][]runner.Case // to visit on each side, even without a match
	began    time.Time
	budget   time.Duration
	timeIsUp bool
}

func (j *Job) newPairer(ctx context.Context, old *runner.Runner) *pairer {
	return &pairer{Pair: runner.NewPair(old, j.runner), ctx: ctx, began: time.Now(), budget: j.Budget()}
}

func (p *pairer) Take(ids []result.ID, rounds, least int) (bool, error) {
	matches, verb := among(p.matches, func(m runner.Match) result.ID { return m[1].ID() }, ids)
	log := p.Sides[1].Log
	log.Begin(2*rounds*len(matches), "%s %s in %s of processes on %s", verb,
		plural.Count(len(matches), "case"), plural.Count(rounds, "pair"), p.Sides[1].Config()[result.Device])
	defer log.End()
	for round := 0; round < rounds && (round < least || !p.timeIsUp); round++ {
		if err := p.Round(p.ctx, matches); err != nil {
			return false, err
		}
		p.timeIsUp = p.budget > 0 && time.Since(p.began) >= p.budget
	}
	// A case without a partner is still verified, or found to be skipped.
	for side, cases := range p.cases {
		if err := p.Alone(p.ctx, side, slices.DeleteFunc(slices.Clone(cases), func(c runner.Case) bool {
			return len(p.Sets[side].Case(c.ID()).Samples) > 0
		})); err != nil {
			return false, err
		}
	}
	return p.timeIsUp, nil
}

// remark adds to a report what kept the turns from doing their best.
func (p *pairer) remark(report *gate.Report) {
	for i, c := range report.Cases {
		if why := p.Apart[c.ID]; why != "" && c.Basis == gate.Turns {
			report.Cases[i].Reason = gate.Join(c.Reason, "whole processes took turns, as two could not hold it at once ("+why+")")
		}
	}
	if p.timeIsUp && report.Count(gate.Noisy) > 0 {
		report.Notes = append(report.Notes, fmt.Sprintf("the budget of %v ran out; a larger --budget may decide the noisy cases", p.budget))
	}
}
