package runner

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
)

// A round is one call of Round.
type round struct {
	*Runner
	set     *result.Set
	attempt int
	report  func() error
}

// Round adds to set one sample of each case that has neither failed nor been
// skipped. A case's first sample in an attempt is verified. An error means that
// the run cannot go on; set still has what was measured.
//
// It calls report when it ends. A launcher may kill it at any time, so under one
// it does that after each case too.
func (r *Runner) Round(ctx context.Context, set *result.Set, cases []Case, attempt int, report func() error) (err error) {
	var left []Case
	for _, c := range cases {
		if so := set.Case(c.ID()); so.Failure == "" && so.Skip == "" {
			left = append(left, c)
		} else {
			r.Log.Step(1)
		}
	}
	if err := r.raiseCeilings(ctx, left); err != nil {
		return err
	}
	this := round{r, set, attempt, report}
	defer func() { err = errors.Join(err, this.publish(cases)) }()
	rand.Shuffle(len(left), func(a, b int) { left[a], left[b] = left[b], left[a] })
	shifts := map[shift][]Case{}
	for _, c := range left {
		shifts[c.shift()] = append(shifts[c.shift()], c)
	}
	for _, c := range left {
		for s := c.shift(); len(shifts[s]) > 0; {
			visited, err := this.visit(ctx, s, shifts[s])
			if err != nil {
				return err
			}
			shifts[s] = shifts[s][visited:]
		}
	}
	return nil
}

// publish gives the newest samples one configuration, with all of the libraries
// that any used, and reports them.
func (r round) publish(cases []Case) error {
	for _, c := range cases {
		if samples := r.set.Case(c.ID()).Samples; len(samples) > 0 && samples[len(samples)-1].Config == nil {
			samples[len(samples)-1].Config = r.ConfigOf(c)
		}
	}
	return r.report()
}

// visit measures cases with one staff until one fails, which may have left a
// process or its device context unusable, or until one leaves a thread running. It returns how many it visited.
func (r round) visit(ctx context.Context, s shift, cases []Case) (int, error) {
	w, opened, err := r.begin(ctx, s)
	if w == nil {
		// Ranks that cannot start fail their own cases, and leave the others their turn.
		if s.world.Ranks > 0 && err != nil && ctx.Err() == nil {
			r.Log.Printf("%v", err)
			opened.Error = result.OneLine(err.Error())
			if !errors.Is(err, ErrRankLost) {
				err = nil
			}
		}
		for _, c := range cases {
			so := r.set.Case(c.ID())
			so.Failure, so.Skip = opened.Error, result.OneLine(opened.Skip)
		}
		r.Log.Step(len(cases))
		return len(cases), err
	}
	defer w.stop()
	for i, c := range cases {
		reply, err := r.measure(ctx, w, c)
		if err := fatal(ctx, c, err); err != nil {
			return 0, err
		}
		if r.launched != nil {
			if err := r.publish(cases[i : i+1]); err != nil {
				return 0, err
			}
		}
		if err != nil || reply.BusyThread {
			return i + 1, nil
		}
	}
	return len(cases), nil
}

// measure adds a sample, a skip or a failure to the set, and returns the last.
func (r round) measure(ctx context.Context, w staff, c Case) (protocol.Reply, error) {
	so := r.set.Case(c.ID())
	reply, err := w.ask(ctx, protocol.Request{
		Op: protocol.Measure, Target: r.Target, Names: []string{c.Name},
		Verify:  len(so.Samples) == 0 || so.Samples[len(so.Samples)-1].Attempt != r.attempt,
		Stalls:  r.stalling[c.ID()],
		Conform: r.Conform,
		Burden:  r.Burdens[c.ID()],
	}, r.Timeout)
	if ctx.Err() != nil {
		return reply, ctx.Err()
	}
	switch {
	case err != nil:
	case reply.Skip != "":
		so.Skip = result.OneLine(reply.Skip)
	case r.Conform: // it has passed, and has no time
		so.Samples = append(so.Samples, result.Sample{Values: []result.Value{reply.Verified.Value()}})
	default:
		err = r.addSample(so, c, reply, r.attempt)
	}
	if err != nil {
		so.Failure = result.OneLine(err.Error())
		r.Log.Printf("%s failed - %s", c.Name, so.Failure)
	}
	r.echo(w, err != nil)
	r.Log.Step(1)
	return reply, err
}
