package runner

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/result"
)

// Round adds to set one sample of each case that has neither failed nor been
// skipped. A case's first sample in an attempt is verified. An error means that
// the run cannot go on; set still has what was measured.
func (r *Runner) Round(ctx context.Context, set *result.Set, cases []Case, attempt int) error {
	byProgram := make([][]Case, len(r.Programs))
	for _, c := range cases {
		if so := set.Case(c.ID()); so.Failure == "" && so.Skip == "" {
			byProgram[c.program] = append(byProgram[c.program], c)
		} else {
			r.Log.Step(1)
		}
	}
	if err := Sleep(ctx, time.Until(r.lastRound.Add(r.Spacing))); err != nil {
		return err
	}
	r.lastRound = time.Now()
	// The samples of a round share one configuration, with all of its libraries.
	defer func() {
		for _, c := range cases {
			if samples := set.Case(c.ID()).Samples; len(samples) > 0 && samples[len(samples)-1].Config == nil {
				samples[len(samples)-1].Config = r.config
			}
		}
	}()
	for _, i := range rand.Perm(len(byProgram)) {
		left := byProgram[i]
		rand.Shuffle(len(left), func(a, b int) { left[a], left[b] = left[b], left[a] })
		for len(left) > 0 {
			visited, err := r.visit(ctx, set, left, attempt)
			if err != nil {
				return err
			}
			left = left[visited:]
		}
	}
	return nil
}

// visit measures cases in one worker until one fails, which may have left the
// process or its device context unusable. It returns how many it visited.
func (r *Runner) visit(ctx context.Context, set *result.Set, cases []Case, attempt int) (int, error) {
	roofed := slices.ContainsFunc(cases, func(c Case) bool { return hasRoof(c.Case) })
	w, ceilings, err := r.open(ctx, r.Programs[cases[0].program], roofed)
	if err != nil {
		return 0, err
	}
	defer w.stop()
	for i, c := range cases {
		so := set.Case(c.ID())
		verify := len(so.Samples) == 0 || so.Samples[len(so.Samples)-1].Attempt != attempt
		reply, err := w.ask(ctx, protocol.Request{Op: protocol.Measure, Target: r.Target, Names: []string{c.Name}, Verify: verify}, r.Timeout)
		if ctx.Err() != nil {
			return 0, ctx.Err()
		}
		if err == nil && reply.Skip == "" {
			err = result.CheckValue(reply.Sample.Nanoseconds, result.Time)
		}
		if err != nil {
			so.Failure = result.OneLine(err.Error())
			r.Log.Printf("%s failed - %s", c.Name, so.Failure)
		}
		r.echo(w, err != nil)
		r.Log.Step(1)
		if err != nil {
			return i + 1, nil
		}
		if so.Skip = result.OneLine(reply.Skip); so.Skip == "" {
			r.configure(reply.Libraries)
			so.Samples = append(so.Samples, result.Sample{
				Iterations: reply.Sample.Launches, Values: values(c.Case, reply, r.devices[0], ceilings), Attempt: attempt,
			})
		}
	}
	return len(cases), nil
}

// open starts a worker on the device. Each measures the ceilings anew, because
// on a shared machine they drift as the cases do.
func (r *Runner) open(ctx context.Context, p Program, withCeilings bool) (*worker, device.Ceilings, error) {
	w, err := start(ctx, p)
	if err != nil {
		return nil, device.Ceilings{}, err
	}
	limit := max(r.Timeout, leastStart)
	reply, err := w.ask(ctx, protocol.Request{Op: protocol.Open, Target: r.Target}, limit)
	if err == nil && withCeilings {
		reply, err = w.ask(ctx, protocol.Request{Op: protocol.Ceilings}, limit)
	}
	r.echo(w, err != nil)
	if err != nil {
		w.stop()
		return nil, device.Ceilings{}, fmt.Errorf("use %s: %w", r.devices[0].Name, err)
	}
	return w, reply.Ceilings, nil
}

// Ceilings measures the device's limits.
func (r *Runner) Ceilings(ctx context.Context) (device.Ceilings, error) {
	w, ceilings, err := r.open(ctx, r.Programs[0], true)
	if err == nil {
		w.stop()
	}
	return ceilings, err
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
