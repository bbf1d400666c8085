package gate

import "github.com/kernelgate/kernelgate/perf/internal/data/result"

// A Pairer measures two builds in turns, and adds the pairs of samples to the two sides.
type Pairer interface {
	// Take adds so many pairs to each of the cases. Nil ids mean every case. If its time budget
	// runs out it stops early and reports that, but it first takes least pairs.
	Take(ids []result.ID, pairs, least int) (timeIsUp bool, err error)
}

// PairedSequence has m add pairs to before and after until every case is decided or the time
// is up, and judges them. If m fails, the report covers what there is.
func PairedSequence(before, after *result.Set, p Policy, m Pairer) (*Report, error) {
	p.Paired = true
	j := &judge{expected: before, run: after, policy: p}
	err := j.takePairs(m)
	if err != nil {
		after.Aborted = err.Error()
	}
	return Judge(before, after, p), err
}

// takePairs measures up to each interim test in turn. Only the cases that a test leaves in doubt
// go on to the next. Even when the time is up, they get enough pairs for the test to fire.
func (j *judge) takePairs(m Pairer) error {
	var ids []result.ID // at first nil, which means every case
	taken := 0
	for _, total := range interimTests {
		needed := max(pairsNeeded(j.caseCount()), interimTests[0])
		timeIsUp, err := m.Take(ids, total-taken, min(total, needed)-taken)
		if err != nil {
			return err
		}
		taken = total
		ids = idsOf(j.judgeAll(), Case.inDoubt)
		if ids == nil {
			break
		}
		if timeIsUp && total >= pairsNeeded(j.caseCount()) {
			break
		}
	}
	return nil
}
