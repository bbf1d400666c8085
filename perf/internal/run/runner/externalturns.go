package runner

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/external"
)

// An external program cannot pause between batches of launches, so its turn is a whole process.
// Where a process measures one case and is quick, a pair of samples is the middle one of several.
const (
	mostProcessPairs = 3
	pairingTime      = 150 * time.Millisecond // a first pair that takes longer is the only one
)

// alternateExternal adds a pair of samples to each match. Each side's cases are of one program.
func (p *Pair) alternateExternal(ctx context.Context, matches []Match) error {
	var ids []result.ID
	for _, m := range matches {
		ids = append(ids, m[newSide].ID())
	}
	var programs [2]int
	var sources [2]external.Source
	for side, r := range p.Sides {
		programs[side] = matches[0][side].program
		sources[side] = r.sourceOf(programs[side])
	}

	take := p.processPair
	batches := sources[newSide].Batches(ids)
	if sources[oldSide].CanSelect() && sources[newSide].CanSelect() {
		take = p.middleProcessPair
		batches = slices.Collect(slices.Chunk(ids, 1))
	}
	for _, batch := range batches {
		outcomes, err := take(ctx, sources, batch)
		if err != nil {
			return err
		}
		for side, r := range p.Sides {
			r.addOutcome(p.Sets[side], programs[side], batch, outcomes[side], 0)
		}
		p.Sides[newSide].Log.Step(2 * len(batch))
	}
	return nil
}

// processPair runs one process of each side, the leader first.
func (p *Pair) processPair(ctx context.Context, sources [2]external.Source, batch []result.ID) (outcomes [2]external.Outcome, err error) {
	request := external.Request{InTurns: true, Iterations: p.iterations[batch[0]]}
	for _, side := range p.order() {
		outcomes[side], err = sources[side].Sample(ctx, batch, request)
		if err != nil {
			break
		}
	}
	return outcomes, err
}

// middleProcessPair runs several pairs for a batch of one case, and returns the pair with the
// median ratio of times. It returns at once a pair in which a side has no time.
func (p *Pair) middleProcessPair(ctx context.Context, sources [2]external.Source, batch []result.ID) ([2]external.Outcome, error) {
	type timedPair struct {
		outcomes [2]external.Outcome
		ratio    float64
	}
	id := batch[0]
	began := time.Now()
	var pairs []timedPair
	for len(pairs) < mostProcessPairs {
		outcomes, err := p.processPair(ctx, sources, batch)
		if err != nil {
			return outcomes, err
		}
		before := outcomes[oldSide].Case(id)
		after := outcomes[newSide].Case(id)
		if !isTimed(before) || !isTimed(after) {
			return outcomes, nil
		}
		// From now on both sides of a Go benchmark do the same number of iterations, which also saves finding it.
		p.iterations[id] = min(before.Samples[0].Iterations, after.Samples[0].Iterations)

		pairs = append(pairs, timedPair{outcomes, after.Values(result.Time)[0] / before.Values(result.Time)[0]})
		if len(pairs) == 1 && time.Since(began) > pairingTime {
			break
		}
	}
	slices.SortFunc(pairs, func(a, b timedPair) int { return cmp.Compare(a.ratio, b.ratio) })
	return pairs[len(pairs)/2].outcomes, nil
}

func isTimed(c *result.Case) bool { return c.Measured() && len(c.Values(result.Time)) > 0 }
