package gate

import "github.com/kernelgate/kernelgate/perf/internal/result"

// A Measurer adds rounds to a run. Nil ids mean every case. It lets time pass
// before each attempt but the first, which is 0.
type Measurer interface {
	Measure(ids []result.ID, rounds, attempt int) error
}

const (
	firstLook = 5 // rounds after which a clear case stops
	// AttemptRounds is the size of an attempt.
	AttemptRounds = 10
	// Confirmations is the number of attempts after the first.
	Confirmations = 2
)

// Sequence has m fill run, with at least so many rounds, and judges it. It
// spends further rounds only on cases in doubt, and a case is slower only if it
// is so in each of three attempts. If m fails, the report covers what there is.
func Sequence(expected, run *result.Set, p Policy, least int, m Measurer) (*Report, error) {
	p.Confirmations = Confirmations
	first := max(least, firstLook)
	err := m.Measure(nil, first, 0)
	report := Judge(expected, run, p)
	again := func(wanted func(Case) bool, rounds, attempt int) {
		var ids []result.ID
		for _, c := range report.Cases {
			if c.Verdict == Noisy && wanted(c) {
				ids = append(ids, c.ID)
			}
		}
		if err == nil && len(ids) > 0 && rounds > 0 {
			err = m.Measure(ids, rounds, attempt)
			report = Judge(expected, run, p)
		}
	}
	again(func(Case) bool { return true }, AttemptRounds-first, 0)
	for attempt := 1; attempt <= Confirmations; attempt++ {
		again(func(c Case) bool { return c.Suspect }, AttemptRounds, attempt)
	}
	if err != nil {
		run.Aborted = err.Error()
		report = Judge(expected, run, p)
	}
	return report, err
}
