package runner

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
)

// A round is the state of one call of Round.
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
// Round calls report when it ends. A launcher may kill the run at any time, so under a
// launcher Round also calls report after each case.
func (r *Runner) Round(ctx context.Context, set *result.Set, cases []Case, attempt int, report func() error) (err error) {
	var active []Case
	for _, c := range cases {
		if isActive(set.Case(c.ID())) {
			active = append(active, c)
		} else {
			r.Log.Step(1)
		}
	}
	if err := r.refreshCeilings(ctx, active); err != nil {
		return err
	}
	this := round{Runner: r, set: set, attempt: attempt, report: report}
	defer func() {
		err = errors.Join(err, this.publish(cases))
	}()

	defer r.stopWatching()

	shuffle(active)
	pending := map[sessionKey][]Case{}
	for _, c := range active {
		key := c.sessionKey()
		pending[key] = append(pending[key], c)
	}
	// The sessions run in the order in which their first cases were shuffled.
	for _, c := range active {
		key := c.sessionKey()
		for len(pending[key]) > 0 {
			done, err := this.runSession(ctx, key, pending[key])
			if err != nil {
				return err
			}
			pending[key] = pending[key][done:]
		}
	}
	return nil
}

// isActive reports whether a case has neither failed nor been skipped.
func isActive(c *result.Case) bool { return c.Failure == "" && c.Skip == "" }

func shuffle[T any](items []T) {
	rand.Shuffle(len(items), func(a, b int) {
		items[a], items[b] = items[b], items[a]
	})
}

// publish gives the cases' newest samples their configuration, and reports them. That is done
// last, so that the samples share one configuration with every library that any of them used.
func (r round) publish(cases []Case) error {
	for _, c := range cases {
		newest := newestSample(r.set.Case(c.ID()))
		if newest != nil && newest.Config == nil {
			newest.Config = r.ConfigOf(c)
		}
	}
	return r.report()
}

// newestSample returns nil if the case has no samples.
func newestSample(c *result.Case) *result.Sample {
	if len(c.Samples) == 0 {
		return nil
	}
	return &c.Samples[len(c.Samples)-1]
}

// runSession measures cases in one session, and returns how many of them it has dealt with.
// It stops early after a case that fails, which may have left a process or its device context
// unusable, and after a case that leaves a thread running.
func (r round) runSession(ctx context.Context, key sessionKey, cases []Case) (done int, err error) {
	if r.isExternal(cases[0]) {
		return len(cases), r.sampleExternal(ctx, cases)
	}
	s, skipReason, err := r.startSession(ctx, key)
	if s == nil {
		return len(cases), r.noteNotStarted(ctx, key, cases, skipReason, err)
	}
	defer s.stop()
	for i, c := range cases {
		reply, caseErr := r.measure(ctx, s, c)
		if err := fatalError(ctx, c, caseErr); err != nil {
			return 0, err
		}
		if r.launched != nil {
			if err := r.publish([]Case{c}); err != nil {
				return 0, err
			}
		}
		if caseErr != nil || reply.BusyThread {
			return i + 1, nil
		}
	}
	return len(cases), nil
}

// noteNotStarted records why cases got no session. It returns startErr if that ends the run.
// Ranks that cannot start fail only their own cases, unless a rank was lost.
func (r round) noteNotStarted(ctx context.Context, key sessionKey, cases []Case, skipReason string, startErr error) error {
	failure := ""
	ranksFailed := key.world.Ranks > 0 && startErr != nil && ctx.Err() == nil
	if ranksFailed {
		r.Log.Printf("%v", startErr)
		failure = result.OneLine(startErr.Error())
	}
	for _, c := range cases {
		outcome := r.set.Case(c.ID())
		outcome.Failure = failure
		outcome.Skip = result.OneLine(skipReason)
	}
	r.Log.Step(len(cases))
	if ranksFailed && !errors.Is(startErr, ErrRankLost) {
		return nil
	}
	return startErr
}

// measure adds a sample, a skip or a failure to the set. It also returns the failure.
func (r round) measure(ctx context.Context, s session, c Case) (protocol.Reply, error) {
	outcome := r.set.Case(c.ID())
	newest := newestSample(outcome)
	request := protocol.Request{
		Op:        protocol.Measure,
		Target:    r.Target,
		Names:     []string{c.Name},
		Verify:    newest == nil || newest.Attempt != r.attempt,
		Stalls:    r.stalling[c.ID()],
		Conform:   r.Conform,
		ExtraWork: r.ExtraWork[c.ID()],
	}
	reply, err := s.ask(ctx, request, r.Timeout)
	if ctx.Err() != nil {
		return reply, ctx.Err()
	}
	if err == nil {
		err = r.record(outcome, c, reply)
	}
	if err != nil {
		outcome.Failure = result.OneLine(err.Error())
		r.Log.Printf("%s failed - %s", c.Name, outcome.Failure)
	}
	r.echo(s, err != nil)
	r.Log.Step(1)
	return reply, err
}

// record adds the skip or the sample in a worker's reply to outcome.
func (r round) record(outcome *result.Case, c Case, reply protocol.Reply) error {
	if reply.Skip != "" {
		outcome.Skip = result.OneLine(reply.Skip)
		return nil
	}
	if r.Conform { // the case has passed, and was not timed
		passed := result.Sample{Values: []result.Value{reply.Verified.Value()}}
		outcome.Samples = append(outcome.Samples, passed)
		return nil
	}
	return r.addSample(outcome, c, reply, r.attempt)
}
