package runner

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

// SideNames are in the order of a Pair's sides.
var SideNames = [2]string{"old", "new"}

// A Pair is an old and a new side that take turns on one device.
type Pair struct {
	Sides [2]*Runner
	Sets  [2]*result.Set
	// Apart has the cases that two live processes could not hold, and why. For them
	// whole processes alternate.
	Apart map[result.ID]string

	// Verified says that both sides' cases are known to be right, so that no time goes
	// into checking them again.
	Verified bool

	rounds int
	first  int // the side that leads this round
}

// NewPair takes two runners that have identified the same device.
func NewPair(before, after *Runner) *Pair {
	return &Pair{Sides: [2]*Runner{before, after}, Sets: [2]*result.Set{{}, {}}, Apart: map[result.ID]string{}}
}

// A Match is one case as each side has it.
type Match [2]Case

// Round adds one sample to each side of each match that is still going on both,
// from fresh processes. The side that leads gets other memory than the one that
// follows. So each leads once in two rounds, and chance says in which.
func (p *Pair) Round(ctx context.Context, matches []Match) error {
	var cases []Case
	for _, m := range matches {
		cases = append(cases, m[1])
	}
	if err := p.Sides[1].raiseCeilings(ctx, cases); err != nil {
		return err
	}
	p.Sides[0].ceilings = p.Sides[1].ceilings
	p.first = 1 - p.first
	if p.rounds%2 == 0 {
		p.first = rand.IntN(2)
	}
	p.rounds++
	matches = slices.Clone(matches)
	rand.Shuffle(len(matches), func(a, b int) { matches[a], matches[b] = matches[b], matches[a] })
	shifts := map[[2]shift][]Match{}
	for _, m := range matches {
		if !p.going(m) {
			p.Sides[1].Log.Step(2)
		} else if s := [2]shift{m[0].shift(), m[1].shift()}; p.Apart[m[1].ID()] == "" {
			shifts[s] = append(shifts[s], m)
		}
	}
	for _, left := range shifts {
		for len(left) > 0 {
			visited, err := p.visit(ctx, left)
			if err != nil {
				return err
			}
			left = left[visited:]
		}
	}
	for _, m := range matches {
		for _, side := range p.order() {
			if p.Apart[m[1].ID()] != "" && p.going(m) {
				p.shareStalls(m)
				if err := p.Alone(ctx, side, m[side:side+1]); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// Alone takes one round of a side by itself.
func (p *Pair) Alone(ctx context.Context, side int, cases []Case) error {
	return p.Sides[side].Round(ctx, p.Sets[side], cases, 0, func() error { return nil })
}

// shareStalls reports whether a case stalls on either side. Both then time it that way.
func (p *Pair) shareStalls(m Match) bool {
	id := m[1].ID()
	if p.Sides[0].stalling[id] != sample.DoesStall && p.Sides[1].stalling[id] != sample.DoesStall {
		return false
	}
	for _, r := range p.Sides {
		r.stalling[id] = sample.DoesStall
	}
	return true
}

func (p *Pair) order() [2]int { return [2]int{p.first, 1 - p.first} }

func (p *Pair) going(m Match) bool {
	was, is := p.Sets[0].Case(m[0].ID()), p.Sets[1].Case(m[1].ID())
	return was.Failure+was.Skip+is.Failure+is.Skip == ""
}

// visit measures matches with one staff for each side, until one is in trouble. It
// returns how many it visited.
func (p *Pair) visit(ctx context.Context, matches []Match) (int, error) {
	b := bout{Pair: p, ctx: ctx}
	for _, side := range p.order() {
		w, reply, err := p.Sides[side].begin(ctx, matches[0][side].shift())
		if w == nil {
			// A GPU may admit only one process. Any other trouble shows again alone.
			for _, m := range matches {
				p.Apart[m[1].ID()] = result.OneLine(cmp.Or(err, errors.New(reply.Skip)).Error())
			}
			return len(matches), ctx.Err()
		}
		defer w.stop()
		b.staffs[side] = w
	}
	for i, m := range matches {
		err := b.measure(m)
		if err := fatal(ctx, m[1], err); err != nil {
			return 0, err
		}
		if !errors.Is(err, errApart) {
			p.Sides[1].Log.Step(2)
		}
		if err != nil {
			return i + 1, nil
		}
	}
	return len(matches), nil
}
