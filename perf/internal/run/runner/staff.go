package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

// A staff is one worker, or a crew of them.
type staff interface {
	ask(ctx context.Context, request protocol.Request, limit time.Duration) (protocol.Reply, error)
	printed() []string
	stop()
}

// A shift is what the cases have in common that one staff can measure.
type shift struct {
	program int
	world   comm.World
	tuning  comm.Tuning
}

func (c Case) shift() shift { return shift{c.program, c.World(), c.Tuning} }

// begin starts a staff. It returns none with an error, or with a reply that
// says why the cases are skipped.
func (r *Runner) begin(ctx context.Context, s shift) (staff, protocol.Reply, error) {
	if s.world.Ranks == 0 {
		w, err := r.open(ctx, r.Programs[s.program])
		return w, protocol.Reply{}, err
	}
	seats, obstacle := r.seats(s.world)
	if obstacle != "" {
		return nil, protocol.Reply{Skip: obstacle}, nil
	}
	c, err := board(ctx, seats, r.Programs[s.program])
	if err != nil {
		return nil, protocol.Reply{}, err
	}
	reply, err := c.ask(ctx, protocol.Request{Op: protocol.Join, Target: r.Target, World: s.world, Tuning: s.tuning}, max(r.Timeout, leastStart))
	if r.echo(c, err != nil); err == nil && reply.Skip == "" {
		r.configure(reply.Libraries)
		return c, reply, nil
	}
	if c.stop(); err != nil {
		return nil, protocol.Reply{}, fmt.Errorf("start %d ranks: %w", s.world.Ranks, err)
	}
	return nil, reply, nil
}

// open starts a worker on the device.
func (r *Runner) open(ctx context.Context, p process.Program) (staff, error) {
	w, err := start(ctx, process.Local{}, p)
	if err != nil {
		return nil, err
	}
	_, err = w.ask(ctx, protocol.Request{Op: protocol.Open, Target: r.Target}, max(r.Timeout, leastStart))
	r.echo(w, err != nil)
	if err != nil {
		w.stop()
		return nil, fmt.Errorf("use %s: %w", r.devices[0].Name, err)
	}
	return w, nil
}

// fatal returns the error that ends the run, if a case's error is one.
func fatal(ctx context.Context, c Case, err error) error {
	if ctx.Err() == nil && errors.Is(err, ErrRankLost) {
		return fmt.Errorf("%w in %s: %w", ErrRankLost, c.Name, err)
	}
	return ctx.Err()
}
