package runner

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

// The sides, as indices into the arrays of a Pair and a Match.
const (
	oldSide = 0
	newSide = 1
)

// SideNames are in the order of a Pair's sides.
var SideNames = [2]string{oldSide: "old", newSide: "new"}

// A Pair is an old and a new side that take turns on one device.
type Pair struct {
	Sides [2]*Runner
	Sets  [2]*result.Set
	// Apart has the cases that two live processes could not hold at once, with the reason.
	// Such a case takes no turns: each side measures it in a process of its own, one after the other.
	Apart map[result.ID]string

	// Verified says that both sides' cases are known to be right, so that no time goes
	// into checking them again.
	Verified bool

	iterations map[result.ID]int // that both sides give a case of an external program

	rounds int // begun so far
	leader int // the side that goes first in this round
}

// NewPair takes two runners that have identified the same device.
func NewPair(before, after *Runner) *Pair {
	return &Pair{
		Sides: [2]*Runner{before, after},
		Sets:  [2]*result.Set{{}, {}},
		Apart: map[result.ID]string{},

		iterations: map[result.ID]int{},
	}
}

// A Match is one case as each side has it.
type Match [2]Case

// Round adds one sample to each side of each match, from fresh processes. It leaves out a
// match that has failed or been skipped on either side.
func (p *Pair) Round(ctx context.Context, matches []Match) error {
	if err := p.refreshCeilings(ctx, matches); err != nil {
		return err
	}
	p.chooseLeader()
	defer p.Sides[oldSide].stopWatching()
	defer p.Sides[newSide].stopWatching()
	matches = slices.Clone(matches)
	shuffle(matches)
	if err := p.measureInTurns(ctx, matches); err != nil {
		return err
	}
	// This comes second, because an attempt at turns may add to Apart.
	return p.measureApart(ctx, matches)
}

// refreshCeilings has the new side measure the ceilings for both.
func (p *Pair) refreshCeilings(ctx context.Context, matches []Match) error {
	var cases []Case
	for _, m := range matches {
		cases = append(cases, m[newSide])
	}
	if err := p.Sides[newSide].refreshCeilings(ctx, cases); err != nil {
		return err
	}
	p.Sides[oldSide].ceilings = p.Sides[newSide].ceilings
	return nil
}

// chooseLeader begins a round. The side that goes first gets other memory than the side that
// follows, which can change its speed. So each side leads once in two rounds, and chance
// says in which of them.
func (p *Pair) chooseLeader() {
	if p.rounds%2 == 0 {
		p.leader = rand.IntN(2)
	} else {
		p.leader = 1 - p.leader
	}
	p.rounds++
}

// order lists the sides, the leader first.
func (p *Pair) order() [2]int { return [2]int{p.leader, 1 - p.leader} }

// isActive reports whether a match has neither failed nor been skipped on either side.
func (p *Pair) isActive(m Match) bool {
	before := p.Sets[oldSide].Case(m[oldSide].ID())
	after := p.Sets[newSide].Case(m[newSide].ID())
	return isActive(before) && isActive(after)
}

func (p *Pair) isApart(m Match) bool { return p.Apart[m[newSide].ID()] != "" }

func (p *Pair) setApart(m Match, reason string) { p.Apart[m[newSide].ID()] = result.OneLine(reason) }

// stepBothSides advances the progress by one match.
func (p *Pair) stepBothSides() { p.Sides[newSide].Log.Step(2) }

// measureInTurns samples the matches that are not known to be Apart.
func (p *Pair) measureInTurns(ctx context.Context, matches []Match) error {
	bySessions := map[[2]sessionKey][]Match{}
	for _, m := range matches {
		if !p.isActive(m) {
			p.stepBothSides()
			continue
		}
		if p.Sides[oldSide].isExternal(m[oldSide]) != p.Sides[newSide].isExternal(m[newSide]) {
			p.setApart(m, "only one side uses the harness")
		}
		if !p.isApart(m) {
			keys := [2]sessionKey{m[oldSide].sessionKey(), m[newSide].sessionKey()}
			bySessions[keys] = append(bySessions[keys], m)
		}
	}
	for _, pending := range bySessions {
		for len(pending) > 0 {
			done, err := p.runSessions(ctx, pending)
			if err != nil {
				return err
			}
			pending = pending[done:]
		}
	}
	return nil
}

// runSessions measures matches with one session for each side, and returns how many of them
// it has dealt with. It stops early after a match that needs the workers to be replaced.
func (p *Pair) runSessions(ctx context.Context, matches []Match) (done int, err error) {
	if p.Sides[newSide].isExternal(matches[0][newSide]) {
		return len(matches), p.alternateExternal(ctx, matches)
	}
	var sessions [2]session
	for _, side := range p.order() {
		s, reason, err := p.Sides[side].startSession(ctx, matches[0][side].sessionKey())
		if s == nil {
			// The GPU may admit only one process. If the cause is another, it will show
			// again when the side runs alone.
			if err != nil {
				reason = err.Error()
			}
			for _, m := range matches {
				p.setApart(m, reason)
			}
			return len(matches), ctx.Err()
		}
		defer s.stop()
		sessions[side] = s
	}
	for i, m := range matches {
		matchErr := pairedSample{Pair: p, sessions: sessions, match: m}.take(ctx)
		if err := fatalError(ctx, m[newSide], matchErr); err != nil {
			return 0, err
		}
		if !errors.Is(matchErr, errApart) { // measureApart will count those
			p.stepBothSides()
		}
		if matchErr != nil {
			return i + 1, nil
		}
	}
	return len(matches), nil
}

// measureApart samples the matches that are Apart, one side after the other.
func (p *Pair) measureApart(ctx context.Context, matches []Match) error {
	for _, m := range matches {
		for _, side := range p.order() {
			// The match may have just failed on the leading side.
			if !p.isApart(m) || !p.isActive(m) {
				continue
			}
			p.shareStalls(m)
			if err := p.Alone(ctx, side, []Case{m[side]}); err != nil {
				return err
			}
		}
	}
	return nil
}

// Alone takes one round of a side by itself.
func (p *Pair) Alone(ctx context.Context, side int, cases []Case) error {
	return p.Sides[side].Round(ctx, p.Sets[side], cases, 0, func() error { return nil })
}

// shareStalls reports whether a case stalls on either side. If so, it marks the case as
// stalling on both, so that both time it in the same way.
func (p *Pair) shareStalls(m Match) bool {
	id := m[newSide].ID()
	if p.Sides[oldSide].stalling[id] != sample.DoesStall && p.Sides[newSide].stalling[id] != sample.DoesStall {
		return false
	}
	for _, r := range p.Sides {
		r.stalling[id] = sample.DoesStall
	}
	return true
}
