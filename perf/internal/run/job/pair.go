package job

import (
	"context"
	"fmt"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
)

// A Pair is two jobs on the same devices, which are measured in turns.
type Pair struct {
	Old, New *Job
	release  func()
}

// OpenPair opens the old and the new side, and locks their devices until Close.
func OpenPair(ctx context.Context, sides [2]Options) (*Pair, error) {
	var jobs [2]*Job
	var devices [2][]string
	for i, o := range sides {
		j, err := OnDevice(ctx, o)
		if err != nil {
			return nil, fmt.Errorf("the %s side: %w", runner.SideNames[i], err)
		}
		for _, d := range j.runner.Devices() {
			devices[i] = append(devices[i], d.ID)
		}
		jobs[i] = j
	}
	if !slices.Equal(devices[0], devices[1]) {
		return nil, fmt.Errorf("the old side found %q and the new side %q; both must use the same devices", devices[0], devices[1])
	}
	p := &Pair{Old: jobs[0], New: jobs[1]}
	if err := p.selectCases(ctx); err != nil {
		return nil, err
	}
	release, err := p.New.runner.Lock(ctx, slices.Concat(p.Old.Cases, p.New.Cases))
	if err != nil {
		return nil, err
	}
	p.release = release
	return p, nil
}

// Close releases the devices.
func (p *Pair) Close() { p.release() }

// selectCases is Select for both sides. It is enough that one side has a case which --case names.
func (p *Pair) selectCases(ctx context.Context) error {
	unknownToOld, err := p.Old.selectKnown(ctx)
	if err != nil {
		return err
	}
	unknownToNew, err := p.New.selectKnown(ctx)
	if err != nil {
		return err
	}
	for _, name := range p.New.Settings.Cases {
		if unknownToOld[name] != nil && unknownToNew[name] != nil {
			return unknownToNew[name]
		}
	}
	if p.Old.Empty() && p.New.Empty() {
		return p.New.nothingMatches()
	}
	return nil
}

// Judge measures the sides in turns, and judges the new against the old, whose cases are the
// expected ones. It also returns each side's samples. Errors are as for Job.CheckStored.
func (p *Pair) Judge(ctx context.Context) (*gate.Report, [2]*result.Set, error) {
	turns := p.New.newPairer(ctx, p.Old.runner)
	turns.matches = p.matches()
	turns.cases = [2][]runner.Case{p.Old.Cases, p.New.Cases}
	for side, cases := range turns.cases {
		for _, c := range cases {
			turns.Sets[side].Case(c.ID()) // adds it, without samples so far
		}
	}
	verdict, err := gate.PairedSequence(turns.Sets[0], turns.Sets[1], p.New.Policy, turns)
	if err != nil && (ctx.Err() != nil || !slices.ContainsFunc(turns.Sets[:], hasSampleOrFailure)) {
		return nil, turns.Sets, err
	}
	turns.noteLimits(verdict)
	verdict.Configs = [2][]result.Config{{p.Old.runner.Config()}, {p.New.runner.Config()}}
	verdict.Notes = append(verdict.Notes, p.New.reviewPolicy()...)
	return verdict, turns.Sets, nil
}

// matches lists the cases that both sides have and either selects. So a case that has left
// or joined the suite is compared all the same.
func (p *Pair) matches() []runner.Match {
	var matches []runner.Match
	seen := map[result.ID]bool{}
	for _, c := range slices.Concat(p.Old.Cases, p.New.Cases) {
		was, inOld := p.Old.known[c.ID()]
		is, inNew := p.New.known[c.ID()]
		if inOld && inNew && !seen[c.ID()] {
			matches = append(matches, runner.Match{was, is})
			seen[c.ID()] = true
		}
	}
	return matches
}
