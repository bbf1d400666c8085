package gate

import (
	"math"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

// A Measurer adds rounds to a run. A round is one more sample of each case, from a fresh process.
type Measurer interface {
	// Measure takes so many rounds of the cases. Nil ids mean every case. Attempts count
	// from 0, and Measure pauses before each later one, so that it meets other noise.
	Measure(ids []result.ID, rounds, attempt int) error
}

const (
	// FirstRounds is the number of rounds before the first interim test, at which a clear case stops.
	FirstRounds = 5
	// AttemptRounds is the number of rounds in an attempt.
	AttemptRounds = 10
	// Confirmations is the number of attempts after the first.
	Confirmations = 2
)

// Sequence has m fill run, with no fewer rounds than least, and judges it. It spends
// further time only on cases in doubt. If old is nil, the stored samples alone decide.
// If measuring fails, the report covers what there is.
func Sequence(expected, run *result.Set, p Policy, least int, m Measurer, old OldBuilds) (*Report, error) {
	s := newSequence(expected, run, p, m, old)
	r := s.measureAndJudge(least)
	r.addPValues()
	return r, s.err
}

// A sequence is the state of one call of Sequence.
type sequence struct {
	judge    // compares the run with the stored samples
	measurer Measurer
	old      OldBuilds // may be nil
	rounds   int       // that firstRounds gave to every case
	err      error     // once it is set, nothing more is measured

	inTurns    map[result.ID]Case   // the verdicts of the turns
	whyNoTurns map[result.ID]string // for the cases that needed turns and had none
}

func newSequence(expected, run *result.Set, p Policy, m Measurer, old OldBuilds) *sequence {
	p.Confirmations = Confirmations
	return &sequence{
		judge:      judge{expected: expected, run: run, policy: p},
		measurer:   m,
		old:        old,
		inTurns:    map[result.ID]Case{},
		whyNoTurns: map[result.ID]string{},
	}
}

// measureAndJudge is all of Sequence, except for the p-values.
func (s *sequence) measureAndJudge(leastRounds int) *Report {
	steady := s.firstRounds(leastRounds)

	// A CPU's speed wanders, so there turns come before further rounds, and decide.
	s.takeTurns(func(c Case) bool { return !OnGPU(c.Latest) && (!steady || !c.isClear()) })
	s.furtherRounds()
	// On a GPU a slower machine is a regression too, so there the stored samples come first.
	s.takeTurns(func(c Case) bool { return OnGPU(c.Latest) && (c.inDoubt() || c.IsSlower()) })

	if s.err != nil {
		s.run.Aborted = s.err.Error()
	}
	cases := s.judgeAll()
	for i, stored := range cases {
		cases[i] = s.combine(stored)
	}
	r := s.conclude(cases)
	s.explainTurns(r)
	return r
}

// firstRounds measures every case up to the first interim test, and reports whether the machine
// is steady. Where turns can decide, it stops as soon as the machine proves unsteady, because
// more rounds would then be wasted.
func (s *sequence) firstRounds(least int) (steady bool) {
	if s.mayNeedTurns() {
		s.rounds = max(least, 1)
	} else {
		s.rounds = max(least, FirstRounds)
	}
	s.err = s.measurer.Measure(nil, s.rounds, 0)
	steady = s.isSteady()
	for s.err == nil && s.rounds < FirstRounds && steady {
		s.err = s.measurer.Measure(nil, 1, 0)
		s.rounds++
		steady = s.isSteady()
	}
	return steady
}

// mayNeedTurns reports whether a CPU's case was recorded by another build than the running one.
func (s *sequence) mayNeedTurns() bool {
	if s.old == nil {
		return false
	}
	return slices.ContainsFunc(s.expected.Cases, func(c *result.Case) bool {
		return !OnGPU(c) && !s.old.IsRunning(c.ID)
	})
}

// isSteady reports whether four in five of each side's samples are within the margin of
// the stored median. Otherwise a machine that is faster today could hide slower code.
func (s *sequence) isSteady() bool {
	var near, all [2]int // by side
	for _, c := range s.judgeAll() {
		if c.Basis != Samples {
			continue
		}
		median := stats.Median(c.Before.Values)
		for side, values := range [][]float64{c.Before.Values, c.After.Values} {
			for _, v := range values {
				all[side]++
				if math.Abs(v/median-1) <= c.Margin {
					near[side]++
				}
			}
		}
	}
	return 5*near[0] >= 4*all[0] && 5*near[1] >= 4*all[1]
}

// isClear reports whether the stored samples of a steady machine leave no question.
func (c Case) isClear() bool {
	return c.Verdict == Faster || (c.Verdict == Same && c.Low >= -c.Margin)
}

// furtherRounds goes on with the cases that only the stored samples can decide. Such a
// case is slower only if it is so in each of three attempts.
func (s *sequence) furtherRounds() {
	// Every case reaches the first interim test, which firstRounds may have stopped short of.
	s.measureMore(FirstRounds-s.rounds, 0, func(Case) bool { return true })

	// The cases in doubt complete the first attempt.
	s.measureMore(AttemptRounds-max(s.rounds, FirstRounds), 0, s.needsRounds)

	// Those that have been slower in every attempt get another.
	for attempt := 1; attempt <= Confirmations; attempt++ {
		s.measureMore(AttemptRounds, attempt, func(c Case) bool { return s.needsRounds(c) && c.Suspect })
	}

	// The policy may allow spare attempts for what is still open.
	for spare := range s.policy.SpareRounds / AttemptRounds {
		s.measureMore(AttemptRounds, Confirmations+1+spare, func(c Case) bool { return c.Undecided || c.IsUnconfirmed() })
	}
}

// needsRounds reports whether more samples could matter. On a CPU unchanged code passes
// whatever they show, except as inputs.go says.
func (s *sequence) needsRounds(c Case) bool {
	return c.inDoubt() && (OnGPU(c.Latest) || !s.isUnchanged(c) || c.isPlainlySlower())
}

// measureMore adds rounds to the wanted cases, among those that were compared and that turns have not settled.
func (s *sequence) measureMore(rounds, attempt int, wanted func(Case) bool) {
	if s.err != nil || rounds <= 0 {
		return
	}
	ids := idsOf(s.judgeAll(), func(c Case) bool {
		turns, tookTurns := s.inTurns[c.ID]
		isSettled := tookTurns && (turns.IsSlower() || !c.isPlainlySlower())
		return c.Comparison != nil && !isSettled && wanted(c)
	})
	if ids != nil {
		s.err = s.measurer.Measure(ids, rounds, attempt)
	}
}
