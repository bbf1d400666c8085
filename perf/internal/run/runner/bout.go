package runner

import (
	"context"
	"errors"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

var (
	errApart      = errors.New("the sides cannot hold the case together")
	errBusyThread = errors.New("the case has left a thread running, so the next needs new workers")
)

// A bout is two live staffs.
type bout struct {
	*Pair
	ctx    context.Context
	staffs [2]staff
}

func (b bout) measure(m Match) error {
	var held [2]protocol.Reply
	for i, side := range b.order() {
		r := b.Sides[side]
		id := m[side].ID()
		var err error
		held[side], err = b.ask(m, side, protocol.Request{
			Op: protocol.Prepare, Twice: i == 0,
			Verify: !b.Verified && len(b.Sets[side].Case(id).Samples) == 0,
			Stalls: r.stalling[id],
			Burden: r.Burdens[id],
		})
		if err != nil {
			return err
		}
		if held[side].Sample.Stalls {
			r.stalling[id] = sample.DoesStall
		}
		if held[side].Skip != "" {
			b.Apart[m[1].ID()] = result.OneLine(held[side].Skip)
			return errApart
		}
	}
	if held[0].Copies != held[1].Copies && m[0].Memory == m[1].Memory {
		b.Apart[m[1].ID()] = "the second side had room for fewer copies"
		return errApart
	}
	plan := b.Sides[1].Traits().Plan
	slice := b.sliceFor(m, plan, max(held[0].Sample.Nanoseconds, held[1].Sample.Nanoseconds))
	samples, err := sample.Alternate(plan, slice, b.first, func(side int) (sample.Timing, error) {
		reply, err := b.ask(m, side, protocol.Request{Op: protocol.Turn, Slice: slice})
		return reply.Timing, err
	})
	if err != nil {
		return err
	}
	for _, side := range b.order() {
		reply, err := b.ask(m, side, protocol.Request{Op: protocol.Finish, Slice: slice})
		if err != nil {
			return err
		}
		reply.Sample = samples[side]
		reply.Sample.Stalls = held[side].Sample.Stalls
		reply.Copies = held[side].Copies
		b.Sides[side].configure(held[side].Libraries)
		held[side] = reply
	}
	for side, r := range b.Sides {
		so := b.Sets[side].Case(m[side].ID())
		if err := r.addSample(so, m[side], held[side], 0); err != nil {
			b.fail(m, side, err)
			return err
		}
		so.Samples[len(so.Samples)-1].Config = r.ConfigOf(m[side])
	}
	if held[0].BusyThread || held[1].BusyThread {
		return errBusyThread
	}
	return nil
}

// sliceFor sizes the turns of a case whose launch takes about so many nanoseconds.
func (b bout) sliceFor(m Match, plan sample.Plan, nanoseconds float64) sample.Slice {
	if b.shareStalls(m) {
		return sample.SliceOverStalls(nanoseconds)
	}
	info := b.Sides[1].devices[0]
	cold := b.Sides[1].Traits().OnHost && m[1].Memory*int64(max(m[1].World().Ranks, 1)) > 2*info.Cache
	return sample.SliceFor(plan, nanoseconds, cold)
}

func (b bout) fail(m Match, side int, err error) {
	so := b.Sets[side].Case(m[side].ID())
	so.Failure = result.OneLine(err.Error())
	b.Sides[side].Log.Printf("%s failed on the %s side - %s", so.Name, SideNames[side], so.Failure)
}

// ask fails the side's case if the request does.
func (b bout) ask(m Match, side int, request protocol.Request) (protocol.Reply, error) {
	r := b.Sides[side]
	request.Target, request.Names = r.Target, []string{m[side].Name}
	reply, err := b.staffs[side].ask(b.ctx, request, r.Timeout)
	if err != nil && b.ctx.Err() == nil {
		b.fail(m, side, err)
	}
	r.echo(b.staffs[side], err != nil)
	return reply, err
}
