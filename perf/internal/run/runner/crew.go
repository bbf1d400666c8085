package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

// ErrRankLost is wrapped when a rank has died or hung. That ends a run: the other
// ranks may be stuck, and each further case would wait for the watchdog again.
var ErrRankLost = errors.New("a rank was lost")

type lostRank struct{ error }

func (lostRank) Is(target error) bool { return target == ErrRankLost }

// A crew is the workers that hold the ranks of one world. It is their watchdog,
// and it relays the agreements of those that cannot reach each other.
type crew struct {
	seats   []seat
	workers []*worker
}

// board starts a worker in each seat.
func board(ctx context.Context, seats []seat, p process.Program) (*crew, error) {
	c := &crew{seats: seats, workers: make([]*worker, len(seats))}
	failures := make([]error, len(seats))
	c.each(func(i int) {
		p := p
		p.InPlace, p.Env = p.InPlace || seats[i].inPlace, slices.Concat(p.Env, seats[i].env)
		c.workers[i], failures[i] = start(ctx, seats[i].host, p)
	})
	if i := slices.IndexFunc(failures, func(err error) bool { return err != nil }); i >= 0 {
		c.kill()
		return nil, cmp.Or(ctx.Err(), error(lostRank{fmt.Errorf("%s: %w", seats[i], failures[i])}))
	}
	return c, nil
}

func (c *crew) each(do func(i int)) {
	var group sync.WaitGroup
	for i := range c.seats {
		group.Go(func() { do(i) })
	}
	group.Wait()
}

func (c *crew) stop() { c.each(func(i int) { c.workers[i].stop() }) }

// kill does not wait: a worker's host may have stopped answering.
func (c *crew) kill() {
	for _, w := range c.workers {
		if w != nil {
			w.process.Kill()
		}
	}
	c.seats = nil
}

func (c *crew) printed() (lines []string) {
	for _, w := range c.workers {
		lines = append(lines, w.printed()...)
	}
	return lines
}

// ask returns the reply that speaks for every rank.
func (c *crew) ask(ctx context.Context, request protocol.Request, limit time.Duration) (protocol.Reply, error) {
	replies, err := c.askEach(ctx, request, limit)
	if err != nil {
		return protocol.Reply{}, err
	}
	reply := protocol.Merge(replies)
	if reply.Error != "" {
		return reply, c.failure(reply)
	}
	return reply, nil
}

func (c *crew) failure(reply protocol.Reply) error {
	return fmt.Errorf("%s: %s", c.name(reply.Rank), reply.Error)
}

func (c *crew) name(rank int) string {
	return fmt.Sprintf("rank %d on %s", rank, c.seats[min(rank, len(c.seats)-1)].host.Name())
}

// askEach returns each worker's reply. After an error the workers are gone.
func (c *crew) askEach(ctx context.Context, request protocol.Request, limit time.Duration) ([]protocol.Reply, error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		for i, s := range c.seats {
			if request.Op != protocol.Agreed {
				request.Target.Device, request.Seat = s.device, s.Seat
			}
			c.workers[i].send(request)
		}
		replies, err := c.collect(limited)
		if err == nil && !slices.ContainsFunc(replies, func(r protocol.Reply) bool { return r.Words != nil }) {
			return replies, nil
		}
		if err == nil {
			request = protocol.Request{Op: protocol.Agreed}
			request.Words, err = c.largest(replies)
		} else if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
			err = hung(c.rollCall(ctx), limit)
		}
		if err != nil {
			c.kill()
			return nil, cmp.Or(ctx.Err(), error(lostRank{err}))
		}
	}
}

// collect waits for a reply from each worker, unless one is lost first.
func (c *crew) collect(ctx context.Context) ([]protocol.Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	replies := make([]protocol.Reply, len(c.seats))
	c.each(func(i int) {
		var err error
		if replies[i], err = c.workers[i].next(ctx); err != nil {
			cancel(fmt.Errorf("%s: %w", c.seats[i], err))
		} else if replies[i].Broken {
			cancel(c.failure(replies[i]))
		}
	})
	return replies, context.Cause(ctx)
}

func (c *crew) largest(replies []protocol.Reply) ([]int64, error) {
	words := slices.Clone(replies[0].Words)
	for i, r := range replies {
		if len(r.Words) != len(words) {
			return nil, fmt.Errorf("%s is out of step with rank 0; every rank must make the same calls", c.seats[i])
		}
		for j, w := range r.Words {
			words[j] = max(words[j], w)
		}
	}
	return words, nil
}

// rollCall names the ranks that hold the others up: those that do not answer, or
// else those that have come least far.
func (c *crew) rollCall(ctx context.Context) string {
	const patience = 3 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answers := make([][]int64, len(c.seats))
	c.each(func(i int) {
		c.workers[i].send(protocol.Request{Op: protocol.RollCall})
		for answers[i] == nil {
			reply, err := c.workers[i].next(ctx)
			if answers[i] = reply.Progress; err != nil {
				answers[i] = slices.Repeat([]int64{math.MinInt64}, c.seats[i].Ranks)
			}
		}
	})
	progress := slices.Concat(answers...)
	least := slices.Min(progress)
	var names []string
	for rank, p := range progress {
		if p == least {
			names = append(names, c.name(rank))
		}
	}
	if len(names) == len(progress) && len(names) > 2 {
		return fmt.Sprintf("each of the %d ranks", len(names))
	}
	const most = 8
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("%d more", len(names)-most))
	}
	return strings.Join(names, " and ")
}
