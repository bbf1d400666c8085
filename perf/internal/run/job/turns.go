package job

import (
	"context"
	"fmt"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// A pairer measures an old and a new program in turns, when the gate asks for pairs of
// samples. It implements gate.Pairer.
type pairer struct {
	*runner.Pair
	ctx      context.Context
	matches  []runner.Match
	cases    [2][]runner.Case // to measure on each side, even if the other side lacks them
	began    time.Time
	budget   time.Duration
	timeIsUp bool
}

func (j *Job) newPairer(ctx context.Context, old *runner.Runner) *pairer {
	return &pairer{Pair: runner.NewPair(old, j.runner), ctx: ctx, began: time.Now(), budget: j.Budget()}
}

// Take takes so many rounds of pairs, or only the least once the budget has run out. It
// reports whether it has.
func (p *pairer) Take(ids []result.ID, rounds, least int) (bool, error) {
	matches, verb := among(p.matches, func(m runner.Match) result.ID { return m[1].ID() }, ids)
	log := p.Sides[1].Log
	log.Begin(2*rounds*len(matches), "%s %s in %s of processes on %s", verb,
		plural.Count(len(matches), "case"), plural.Count(rounds, "pair"), p.Sides[1].Config()[result.Device])
	defer log.End()
	for round := range rounds {
		if p.timeIsUp && round >= least {
			break
		}
		if err := p.Round(p.ctx, matches); err != nil {
			return false, err
		}
		p.timeIsUp = p.budget > 0 && time.Since(p.began) >= p.budget
	}
	// A case that only one side has is still verified, or found to be skipped.
	for side := range p.cases {
		if err := p.Alone(p.ctx, side, p.unmeasured(side)); err != nil {
			return false, err
		}
	}
	return p.timeIsUp, nil
}

// unmeasured lists a side's cases that have no sample yet.
func (p *pairer) unmeasured(side int) []runner.Case {
	var cases []runner.Case
	for _, c := range p.cases[side] {
		if len(p.Sets[side].Case(c.ID()).Samples) == 0 {
			cases = append(cases, c)
		}
	}
	return cases
}

// noteLimits adds to a report what made the turns less precise than they could be.
func (p *pairer) noteLimits(verdict *gate.Report) {
	for i, c := range verdict.Cases {
		if why := p.Apart[c.ID]; why != "" && c.Basis == gate.Turns {
			verdict.Cases[i].Reason = gate.JoinReasons(c.Reason, "whole processes took turns, as two could not hold it at once ("+why+")")
		}
	}
	if p.timeIsUp && verdict.Count(gate.Noisy) > 0 {
		verdict.Notes = append(verdict.Notes, fmt.Sprintf("the budget of %v ran out; a larger --budget may decide the noisy cases", p.budget))
	}
}
