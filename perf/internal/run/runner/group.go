package runner

import (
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

// A lostRankError matches ErrRankLost, and keeps the text of the error inside it.
type lostRankError struct{ error }

func (lostRankError) Is(target error) bool { return target == ErrRankLost }

// A workerGroup is the workers that hold the ranks of one world. It implements session.
//
// It is the workers' watchdog. It also relays their agreements (see rank.Agreement) when
// the ranks have no other way to reach each other.
type workerGroup struct {
	placements []placement // nil once the workers have been killed
	workers    []*worker   // one for each placement
}

// startGroup starts a worker for each placement.
func startGroup(ctx context.Context, placements []placement, program process.Program) (*workerGroup, error) {
	g := &workerGroup{placements: placements, workers: make([]*worker, len(placements))}
	failures := make([]error, len(placements))
	g.inParallel(func(i int) {
		p := placements[i]
		g.workers[i], failures[i] = startWorker(ctx, p.host, p.adapt(program))
	})
	for i, err := range failures {
		if err != nil {
			return nil, g.abort(ctx, fmt.Errorf("%s: %w", placements[i], err))
		}
	}
	return g, nil
}

// inParallel calls do with the index of each worker, and waits for all of the calls.
func (g *workerGroup) inParallel(do func(i int)) {
	var calls sync.WaitGroup
	for i := range g.placements {
		calls.Go(func() { do(i) })
	}
	calls.Wait()
}

func (g *workerGroup) stop() {
	g.inParallel(func(i int) { g.workers[i].stop() })
}

// abort kills every worker after one has been lost, and returns the error to report. Neither
// abort nor a later stop waits for the workers, because their hosts may have stopped answering.
func (g *workerGroup) abort(ctx context.Context, cause error) error {
	for _, w := range g.workers {
		if w != nil {
			w.process.Kill()
		}
	}
	g.placements = nil
	if err := ctx.Err(); err != nil {
		return err
	}
	return lostRankError{cause}
}

func (g *workerGroup) takeOutput() []string {
	var lines []string
	for _, w := range g.workers {
		lines = append(lines, w.takeOutput()...)
	}
	return lines
}

// ask sends a request to every worker, and merges their replies into one.
func (g *workerGroup) ask(ctx context.Context, request protocol.Request, timeout time.Duration) (protocol.Reply, error) {
	replies, err := g.askEach(ctx, request, timeout)
	if err != nil {
		return protocol.Reply{}, err
	}
	reply := protocol.Merge(replies)
	if reply.Error != "" {
		return reply, g.replyError(reply)
	}
	return reply, nil
}

// replyError is a reply's Error, with the rank that had it.
func (g *workerGroup) replyError(reply protocol.Reply) error {
	return fmt.Errorf("%s: %s", g.rankName(reply.Rank), reply.Error)
}

func (g *workerGroup) rankName(rank int) string {
	// Either each rank has a worker of its own, or one worker holds them all.
	p := g.placements[min(rank, len(g.placements)-1)]
	return fmt.Sprintf("rank %d on %s", rank, p.host.Name())
}

// askEach sends a request to every worker, and returns the final reply of each. After an
// error the workers have been killed.
//
// Before their final replies the workers may send words to agree on, any number of times.
// Each time, askEach answers them all with the largest value of each word.
func (g *workerGroup) askEach(ctx context.Context, request protocol.Request, timeout time.Duration) ([]protocol.Reply, error) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for i, p := range g.placements {
		request.Target.Device = p.deviceID
		request.Placement = p.Placement
		g.workers[i].send(request)
	}
	for {
		replies, err := g.collect(limited)
		if err != nil {
			if ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded) {
				err = process.HangError(g.nameStuckRanks(ctx), timeout)
			}
			return nil, g.abort(ctx, err)
		}
		if !slices.ContainsFunc(replies, hasWords) {
			return replies, nil
		}
		words, err := g.largestWords(replies)
		if err != nil {
			return nil, g.abort(ctx, err)
		}
		for _, w := range g.workers {
			w.send(protocol.Request{Op: protocol.Agreed, Words: words})
		}
	}
}

func hasWords(reply protocol.Reply) bool { return reply.Words != nil }

// collect waits for a reply from each worker. It gives up as soon as one worker is lost, or
// replies that it has left the others waiting.
func (g *workerGroup) collect(ctx context.Context) ([]protocol.Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	replies := make([]protocol.Reply, len(g.placements))
	g.inParallel(func(i int) {
		reply, err := g.workers[i].nextReply(ctx)
		replies[i] = reply
		if err != nil {
			cancel(fmt.Errorf("%s: %w", g.placements[i], err))
		} else if reply.Broken {
			cancel(g.replyError(reply))
		}
	})
	return replies, context.Cause(ctx)
}

// largestWords returns, for each word, the largest value that any worker sent.
func (g *workerGroup) largestWords(replies []protocol.Reply) ([]int64, error) {
	largest := slices.Clone(replies[0].Words)
	for i, reply := range replies {
		if len(reply.Words) != len(largest) {
			return nil, fmt.Errorf("%s is out of step with rank 0; every rank must make the same calls", g.placements[i])
		}
		for j, word := range reply.Words {
			largest[j] = max(largest[j], word)
		}
	}
	return largest, nil
}

// nameStuckRanks names the ranks that hold the others up after a timeout. They are the ranks
// that do not answer a roll call or, if all answer, those that have made the least progress.
func (g *workerGroup) nameStuckRanks(ctx context.Context) string {
	progress := g.rollCall(ctx)
	least := slices.Min(progress)
	var names []string
	for rank, count := range progress {
		if count == least {
			names = append(names, g.rankName(rank))
		}
	}
	if len(names) == len(progress) && len(names) > 2 {
		return fmt.Sprintf("each of the %d ranks", len(names))
	}
	const mostNames = 8
	if len(names) > mostNames {
		omitted := len(names) - mostNames
		names = append(names[:mostNames], fmt.Sprintf("%d more", omitted))
	}
	return strings.Join(names, " and ")
}

// rollCall returns each rank's count of progress.
func (g *workerGroup) rollCall(ctx context.Context) []int64 {
	const timeout = 3 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	progress := make([][]int64, len(g.placements))
	g.inParallel(func(i int) {
		progress[i] = g.askProgress(ctx, i)
	})
	return slices.Concat(progress...)
}

// askProgress returns the counts of one worker's ranks. If the worker does not answer, they
// are the lowest possible.
func (g *workerGroup) askProgress(ctx context.Context, i int) []int64 {
	g.workers[i].send(protocol.Request{Op: protocol.RollCall})
	for {
		reply, err := g.workers[i].nextReply(ctx)
		if err != nil {
			return slices.Repeat([]int64{math.MinInt64}, g.placements[i].Ranks)
		}
		if reply.Progress != nil { // any other reply is a late one to the request that timed out
			return reply.Progress
		}
	}
}
