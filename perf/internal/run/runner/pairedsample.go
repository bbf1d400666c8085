package runner

import (
	"context"
	"errors"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

// These errors fail no case, but the workers must be replaced after them.
var (
	errApart      = errors.New("the sides cannot hold the case together")
	errBusyThread = errors.New("the case has left a thread running, so the next needs new workers")
)

// A pairedSample is one sample of a case on each side, taken in turns by two live sessions.
type pairedSample struct {
	*Pair
	sessions [2]session
	match    Match
}

// take has both sides set the case up, take their turns and free it. It adds the samples, or
// else a failure, to the pair's sets.
func (p pairedSample) take(ctx context.Context) error {
	prepared, err := p.prepare(ctx)
	if err != nil {
		return err
	}

	plan := p.Sides[newSide].Traits().Plan
	slowerLaunch := max(prepared[oldSide].Sample.Nanoseconds, prepared[newSide].Sample.Nanoseconds)
	slice := p.chooseSlice(plan, slowerLaunch)
	samples, err := sample.Alternate(plan, slice, p.leader, func(side int) (sample.Timing, error) {
		reply, err := p.ask(ctx, side, protocol.Request{Op: protocol.Turn, Slice: slice})
		return reply.Timing, err
	})
	if err != nil {
		return err
	}

	// For each side, put together the reply that protocol.Measure would have given.
	var measured [2]protocol.Reply
	for _, side := range p.order() {
		reply, err := p.ask(ctx, side, protocol.Request{Op: protocol.Finish, Slice: slice})
		if err != nil {
			return err
		}
		reply.Sample = samples[side]
		reply.Sample.Stalls = prepared[side].Sample.Stalls
		reply.Copies = prepared[side].Copies
		p.Sides[side].addConfig(prepared[side].Libraries)
		measured[side] = reply
	}
	if err := p.record(measured); err != nil {
		return err
	}
	if measured[oldSide].BusyThread || measured[newSide].BusyThread {
		return errBusyThread
	}
	return nil
}

// prepare has each side set the case up and keep it. It returns errApart unless both can
// hold the case on equal terms.
func (p pairedSample) prepare(ctx context.Context) (replies [2]protocol.Reply, err error) {
	for _, side := range p.order() {
		r := p.Sides[side]
		id := p.match[side].ID()
		reply, err := p.ask(ctx, side, protocol.Request{
			Op:        protocol.Prepare,
			Twice:     side == p.leader, // it must leave room for the other side
			Verify:    !p.Verified && len(p.outcome(side).Samples) == 0,
			Stalls:    r.stalling[id],
			ExtraWork: r.ExtraWork[id],
		})
		if err != nil {
			return replies, err
		}
		if reply.Sample.Stalls {
			r.stalling[id] = sample.DoesStall
		}
		if reply.Skip != "" {
			p.setApart(p.match, reply.Skip)
			return replies, errApart
		}
		replies[side] = reply
	}
	sameSize := p.match[oldSide].Memory == p.match[newSide].Memory
	if sameSize && replies[oldSide].Copies != replies[newSide].Copies {
		p.setApart(p.match, "the second side had room for fewer copies")
		return replies, errApart
	}
	return replies, nil
}

// chooseSlice sizes the turns of a case whose launch takes about so many nanoseconds.
func (p pairedSample) chooseSlice(plan sample.Plan, nanoseconds float64) sample.Slice {
	c := p.match[newSide]
	if p.shareStalls(p.match) || c.HostClock || c.Sustained {
		return sample.SliceOverStalls(nanoseconds)
	}
	r := p.Sides[newSide]
	memoryOfAllRanks := c.Memory * int64(max(c.World().Ranks, 1))
	cold := r.Traits().OnHost && memoryOfAllRanks > 2*r.devices[0].Cache
	return sample.SliceFor(plan, nanoseconds, cold)
}

// record adds each side's sample to its set.
func (p pairedSample) record(measured [2]protocol.Reply) error {
	for side, r := range p.Sides {
		outcome := p.outcome(side)
		if err := r.addSample(outcome, p.match[side], measured[side], 0); err != nil {
			p.fail(side, err)
			return err
		}
		newestSample(outcome).Config = r.ConfigOf(p.match[side])
	}
	return nil
}

// ask sends a request about the case to one side. If the request fails, so does the case on that side.
func (p pairedSample) ask(ctx context.Context, side int, request protocol.Request) (protocol.Reply, error) {
	r := p.Sides[side]
	request.Target = r.Target
	request.Names = []string{p.match[side].Name}
	reply, err := p.sessions[side].ask(ctx, request, r.Timeout)
	if err != nil && ctx.Err() == nil {
		p.fail(side, err)
	}
	r.echo(p.sessions[side], err != nil)
	return reply, err
}

func (p pairedSample) fail(side int, err error) {
	outcome := p.outcome(side)
	outcome.Failure = result.OneLine(err.Error())
	p.Sides[side].Log.Printf("%s failed on the %s side - %s", outcome.Name, SideNames[side], outcome.Failure)
}

// outcome is the case's entry in a side's results.
func (p pairedSample) outcome(side int) *result.Case { return p.Sets[side].Case(p.match[side].ID()) }
