package gate

import (
	"math"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

// A Measurer adds rounds to a run. Nil ids mean every case. It lets time pass
// before each attempt but the first, which is 0.
type Measurer interface {
	Measure(ids []result.ID, rounds, attempt int) error
}

const (
	// FirstLook is the number of rounds after which a clear case stops.
	FirstLook = 5
	// AttemptRounds is the size of an attempt.
	AttemptRounds = 10
	// Confirmations is the number of attempts after the first.
	Confirmations = 2
)

// A sequence is one call of Sequence.
type sequence struct {
	judge
	measurer Measurer
	old      OldBuilds
	rounds   int // that every case has had
	err      error

	inTurns map[result.ID]Case   // the verdicts of the turns
	noTurns map[result.ID]string // why a case in doubt had none
}

// Sequence has m fill run, with at least so many rounds, and judges it. It spends
// further time only on cases in doubt. If old is nil, the stored samples alone decide.
// If measuring fails, the report covers what there is.
//
// A CPU's speed wanders, so there turns come first and decide. On a GPU a slower machine
// is a regression too, so there the stored samples come first.
func Sequence(expected, run *result.Set, p Policy, least int, m Measurer, old OldBuilds) (*Report, error) {
	p.Confirmations = Confirmations
	s := &sequence{
		judge:    judge{expected: expected, run: run, policy: p},
		measurer: m,
		old:      old,
		inTurns:  map[result.ID]Case{},
		noTurns:  map[result.ID]string{},
	}
	steady := s.firstRounds(least)
	s.takeTurns(func(c Case) bool { return !OnGPU(c.Latest) && (!steady || !c.isClear()) })
	s.storedRounds()
	s.takeTurns(func(c Case) bool { return OnGPU(c.Latest) && (c.inDoubt() || c.IsSlower()) })
	if s.err != nil {
		run.Aborted = s.err.Error()
	}
	cases := s.all()
	for i, stored := range cases {
		cases[i] = s.settle(stored)
	}
	r := s.conclude(cases)
	s.explain(r)
	return r, s.err
}

// firstRounds measures every case up to the first look, and reports whether the machine
// is steady. If it is not, it stops early for the sake of the turns.
func (s *sequence) firstRounds(least int) (steady bool) {
	s.rounds = max(least, 1)
	if !s.mayNeedTurns() {
		s.rounds = max(least, FirstLook)
	}
	s.err = s.measurer.Measure(nil, s.rounds, 0)
	for s.err == nil && s.rounds < FirstLook && s.isSteady() {
		s.err = s.measurer.Measure(nil, 1, 0)
		s.rounds++
	}
	return s.isSteady()
}

func (s *sequence) mayNeedTurns() bool {
	return s.old != nil && slices.ContainsFunc(s.expected.Cases, func(c *result.Case) bool { return !OnGPU(c) && !s.old.IsRunning(c.ID) })
}

// isSteady reports whether four in five of each side's samples are within the margin of
// the stored median. Otherwise a machine that is faster today could hide slower code.
func (s *sequence) isSteady() bool {
	var near, all [2]int
	for _, c := range s.all() {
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
	return c.Verdict == Faster || c.Verdict == Same && c.Low >= -c.Margin
}

// storedRounds goes on with the cases that only the stored samples can decide. Such a
// case is slower only if it is so in each of three attempts.
func (s *sequence) storedRounds() {
	again := func(wanted func(Case) bool, rounds, attempt int) {
		if s.err != nil || rounds <= 0 {
			return
		}
		ids := idsOf(s.all(), func(c Case) bool {
			_, tookTurns := s.inTurns[c.ID]
			return c.Comparison != nil && !tookTurns && wanted(c)
		})
		if ids != nil {
			s.err = s.measurer.Measure(ids, rounds, attempt)
		}
	}
	open := func(c Case) bool { return c.inDoubt() && (OnGPU(c.Latest) || !s.isUnchanged(c)) }
	again(func(Case) bool { return true }, FirstLook-s.rounds, 0)
	again(open, AttemptRounds-max(s.rounds, FirstLook), 0)
	for attempt := 1; attempt <= Confirmations; attempt++ {
		again(func(c Case) bool { return open(c) && c.Suspect }, AttemptRounds, attempt)
	}
	for i := range s.policy.SpareRounds / AttemptRounds {
		again(func(c Case) bool { return c.Undecided || c.IsUnconfirmed() }, AttemptRounds, Confirmations+1+i)
	}
}
