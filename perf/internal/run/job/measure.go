package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/launcher"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/sys/storage"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// Run takes rounds samples of every case. It calls each, if not nil, with the
// results so far, at least after each round. With an error it still returns what
// it measured.
func (j *Job) Run(ctx context.Context, rounds int, each func(*result.Set) error) (*result.Set, error) {
	m := j.newMeasurer(ctx, each)
	err := m.Measure(nil, rounds, 0)
	m.finish(err)
	return m.set, err
}

// A measurer takes rounds. It implements gate.Measurer.
type measurer struct {
	*Job
	ctx  context.Context
	set  *result.Set
	each func(*result.Set) error

	// Samples that nobody reports as they come are kept in a file, in case a rank is lost.
	file *os.File
	kept *result.Writer
}

func (j *Job) newMeasurer(ctx context.Context, each func(*result.Set) error) *measurer {
	return &measurer{Job: j, ctx: ctx, set: &result.Set{}, each: each}
}

func (m *measurer) Measure(ids []result.ID, rounds, attempt int) error {
	cases, verb := among(m.Cases, runner.Case.ID, ids)
	if attempt > 0 {
		verb = "suspected, so measuring again"
		if err := sleep(m.ctx, m.Pause); err != nil {
			return err
		}
	}
	if state := m.runner.Config()[result.Telemetry]; len(m.set.Cases) == 0 && strings.HasPrefix(state, result.NoTelemetry) {
		m.Log.Printf("there is no telemetry%s", strings.TrimPrefix(state, result.NoTelemetry))
	}
	m.Log.Begin(rounds*len(cases), "%s %s in %s on %s", verb,
		plural.Count(len(cases), "case"), plural.Count(rounds, "round"), m.runner.Config()[result.Device])
	defer m.Log.End()
	for range rounds {
		// Noise drifts, so quick rounds are spread over time.
		if err := sleep(m.ctx, time.Until(m.lastRound.Add(m.Pause/10))); err != nil {
			return err
		}
		m.lastRound = time.Now()
		if err := m.runner.Round(m.ctx, m.set, cases, attempt, m.report); err != nil {
			return err
		}
	}
	return nil
}

// among returns the cases that the gate asks for, which without ids is all, and the
// words that announce them.
func among[C any](all []C, id func(C) result.ID, ids []result.ID) (cases []C, verb string) {
	if ids == nil {
		return all, "measuring"
	}
	return slices.DeleteFunc(slices.Clone(all), func(c C) bool { return !slices.Contains(ids, id(c)) }), "undecided, so measuring"
}

// sleep waits, unless ctx ends first.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

func (m *measurer) report() error {
	if m.each != nil {
		return m.each(m.set)
	}
	// A launcher kills this process without a word when another rank dies.
	if m.runner.Target.World.Launched {
		m.keep("if a rank dies, the finished samples are in %s")
	}
	return nil
}

// keep brings the file up to date. The run can do without it.
func (m *measurer) keep(announcement string) {
	if m.kept == nil {
		var err error
		if m.Save != "" {
			m.file, err = os.Create(m.Save)
		} else {
			m.file, err = os.CreateTemp("", "kernelgate-unfinished-*.txt")
		}
		if m.kept = result.NewWriter(m.file); err != nil {
			m.Log.Printf("cannot keep the finished samples in a file - %v", err)
		} else {
			m.Log.Printf(announcement, m.file.Name())
		}
	}
	_ = m.kept.News(m.set, m.runner.Config())
}

// finish removes the file unless the run broke off.
func (m *measurer) finish(err error) {
	lost := errors.Is(err, runner.ErrRankLost)
	if lost || m.ctx.Err() != nil {
		launcher.Abandon()
	}
	if lost && m.each == nil {
		if m.keep("the finished samples are in %s"); m.kept.Err() != nil {
			m.Log.Printf("%v", m.rescue(m.set, fmt.Errorf("cannot keep the finished samples there: %w", storage.Advise(m.kept.Err()))))
		}
	}
	if m.file != nil {
		if _ = m.file.Close(); err == nil && m.Save == "" {
			_ = os.Remove(m.file.Name()) // it is only temporary
		}
	}
}
