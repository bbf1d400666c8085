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

// A measurer takes rounds of samples, when the gate asks for them. It implements gate.Measurer.
type measurer struct {
	*Job
	ctx  context.Context
	set  *result.Set
	each func(*result.Set) error

	// Without a function each, the samples would go down with a lost rank. So they are
	// also written to a backup file.
	backupFile *os.File
	backup     *result.Writer
}

func (j *Job) newMeasurer(ctx context.Context, each func(*result.Set) error) *measurer {
	return &measurer{Job: j, ctx: ctx, set: &result.Set{}, each: each}
}

// Measure takes rounds of the cases in ids, or of all if that is nil. An attempt above 0
// is to confirm a suspected regression, and pauses first.
func (m *measurer) Measure(ids []result.ID, rounds, attempt int) error {
	cases, verb := among(m.Cases, runner.Case.ID, ids)
	if attempt > 0 {
		verb = "suspected, so measuring again"
		if err := sleep(m.ctx, m.Pause); err != nil {
			return err
		}
	}
	isFirstRound := len(m.set.Cases) == 0
	reason, lacksTelemetry := strings.CutPrefix(m.runner.Config()[result.Telemetry], result.NoTelemetry)
	if isFirstRound && lacksTelemetry {
		m.Log.Printf("there is no telemetry%s", reason)
	}
	m.Log.Begin(rounds*len(cases), "%s %s in %s on %s", verb,
		plural.Count(len(cases), "case"), plural.Count(rounds, "round"), m.runner.Config()[result.Device])
	defer m.Log.End()
	for range rounds {
		// Noise drifts, so quick rounds are spread over time.
		earliest := m.lastRound.Add(m.Pause / 10)
		if err := sleep(m.ctx, time.Until(earliest)); err != nil {
			return err
		}
		m.lastRound = time.Now()
		if err := m.runner.Round(m.ctx, m.set, cases, attempt, m.publish); err != nil {
			return err
		}
	}
	return nil
}

// among returns the cases that the gate asks for, or all if ids is nil. It also returns the
// words that announce them in the log.
func among[C any](all []C, id func(C) result.ID, ids []result.ID) (cases []C, verb string) {
	if ids == nil {
		return all, "measuring"
	}
	for _, c := range all {
		if slices.Contains(ids, id(c)) {
			cases = append(cases, c)
		}
	}
	return cases, "undecided, so measuring"
}

// sleep waits, unless ctx ends first.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

// publish passes on the results so far.
func (m *measurer) publish() error {
	if m.each != nil {
		return m.each(m.set)
	}
	// A launcher kills this process without a word when another rank dies.
	if m.runner.Target.World.Launched {
		m.backUp("if a rank dies, the finished samples are in %s")
	}
	return nil
}

// backUp brings the backup file up to date. The first call creates the file, and logs the
// announcement with its name. The run goes on if that fails.
func (m *measurer) backUp(announcement string) {
	if m.backup == nil {
		var err error
		if m.Save != "" {
			m.backupFile, err = os.Create(m.Save)
		} else {
			m.backupFile, err = os.CreateTemp("", "kernelgate-unfinished-*.txt")
		}
		m.backup = result.NewWriter(m.backupFile)
		if err != nil {
			m.Log.Printf("cannot keep the finished samples in a file - %v", err)
		} else {
			m.Log.Printf(announcement, m.backupFile.Name())
		}
	}
	_ = m.backup.News(m.set, m.runner.Config()) // the writer keeps its error, for finish
}

// finish ends a run, whose error it is given. If a rank was lost it sees to it that the
// samples are in a file. After a complete run it removes a temporary backup.
func (m *measurer) finish(err error) {
	rankLost := errors.Is(err, runner.ErrRankLost)
	if rankLost || m.ctx.Err() != nil {
		launcher.Abandon()
	}
	if rankLost && m.each == nil {
		m.backUp("the finished samples are in %s")
		if err := m.backup.Err(); err != nil {
			err = fmt.Errorf("cannot keep the finished samples there: %w", storage.Advise(err))
			m.Log.Printf("%v", m.rescue(m.set, err))
		}
	}
	if m.backupFile == nil {
		return
	}
	_ = m.backupFile.Close() // nothing is buffered
	if err == nil && m.Save == "" {
		_ = os.Remove(m.backupFile.Name()) // it is only temporary
	}
}
