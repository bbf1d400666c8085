// Package gate judges a run against a baseline. It is a pure function of the
// two and a policy; docs/method.md explains the statistics.
package gate

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// One-sided significance levels.
const (
	// For a whole run, shared among its cases. It is low because noise drifts, so
	// that many samples are worth fewer. A few samples cannot reach it, and
	// suffer less from that; they get the second.
	runLevel, smallRunLevel = 0.01, 0.025
	intervalLevel           = 0.025 // for each end of a case's interval
	attemptLevel            = 0.025 // for one attempt by itself
)

// level is that of one case among so many, with so many samples on each side.
func level(cases, before, after int) float64 {
	share := 1 / float64(max(cases, 1))
	if critical(before, after, runLevel*share) < 0 {
		return smallRunLevel * share
	}
	return runLevel * share
}

// Judge compares a run with the expected cases.
func Judge(expected, run *result.Set, p Policy) *Report {
	j := &judge{expected: expected, run: run, policy: p}
	return j.conclude(j.all())
}

// conclude gives the run the verdict that follows from those of its cases.
func (j *judge) conclude(cases []Case) *Report {
	r := &Report{Verdict: Pass, Paired: j.policy.Paired, Cases: cases}
	r.Settle()
	var hardware []string
	var compared, tooFew, byMargin int
	for _, c := range cases {
		hardware = append(hardware, c.otherHardware...)
		if c.Comparison == nil {
			continue
		}
		compared++
		if c.tooFew {
			tooFew++
		}
		if c.Basis == Values {
			byMargin++
		}
	}
	switch {
	case len(hardware) > 0:
		r.MarkIncomplete(OtherHardware(hardware))
	case compared > 0:
		r.Notes = append(environment(j.expected, j.run), unverified(j.run, cases)...)
	case r.Verdict != Regression:
		r.MarkIncomplete("nothing was compared: no case was measured on both sides under one name and pkg")
	}
	if byMargin > 0 {
		r.Notes = append([]string{MarginAlone}, r.Notes...)
	}
	if tooFew > 0 {
		r.MarkIncomplete(fmt.Sprintf("too few samples for the test to fire in %d of %d cases: %d on each side are needed",
			tooFew, compared, needed(j.cases())))
	}
	if len(j.expected.Lost) > 0 {
		r.MarkIncomplete(LostRows(j.expected.Lost))
	}
	if j.run.Aborted != "" {
		r.MarkIncomplete("the run did not finish: " + j.run.Aborted)
	}
	return r
}

// LostRows says where they are missing, and what to do.
func LostRows(lost []result.LostRow) string {
	var files []string
	for _, row := range lost {
		if row.File != "" && !slices.Contains(files, row.File) {
			files = append(files, row.File)
		}
	}
	if files == nil {
		return "the baseline has a recording whose rows are all gone, and record did not remove them; restore them, or run record --prune"
	}
	slices.Sort(files)
	return "rows that record did not remove are gone from the baseline's " + strings.Join(files, " and ") +
		"; restore them, or record those cases again, or give them up with record --prune"
}

// CanFire reports whether a run of so many cases can find one slower, given so
// many samples on each side.
func CanFire(cases, before, after int) bool {
	return critical(before, after, level(cases, before, after)) >= 0
}

// needed is the least number of samples on each side with which it can.
func needed(cases int) int {
	n := 1
	for !CanFire(cases, n, n) {
		n++
	}
	return n
}

type judge struct {
	expected, run *result.Set
	policy        Policy
	// others counts the run's cases that are judged elsewhere, and share its level.
	others int
	drift  float64 // see commonDrift; all sets it
}

func (j *judge) cases() int { return len(j.expected.Cases) + j.others }

// all judges the expected cases and then the new ones. It shares them among the cores.
func (j *judge) all() []Case {
	ids := make([]result.ID, 0, len(j.expected.Cases))
	for _, c := range j.expected.Cases {
		ids = append(ids, c.ID)
	}
	for _, c := range j.run.Cases {
		if j.expected.Find(c.ID) == nil {
			ids = append(ids, c.ID)
		}
	}
	j.drift = commonDrift(j.expected, j.run)
	cases := make([]Case, len(ids))
	shares := min(runtime.GOMAXPROCS(0), len(ids))
	var judging sync.WaitGroup
	for n := range shares {
		judging.Go(func() {
			for i := n * len(ids) / shares; i < (n+1)*len(ids)/shares; i++ {
				cases[i] = j.one(ids[i])
			}
		})
	}
	judging.Wait()
	return cases
}

// isLost reports whether the baseline was recorded with a case, and has lost its row.
func (j *judge) isLost(id result.ID) bool {
	if len(j.expected.Lost) == 0 {
		return false
	}
	key := id.Key()
	return slices.ContainsFunc(j.expected.Lost, func(row result.LostRow) bool { return row.Key == key })
}

func (j *judge) one(id result.ID) Case {
	before, after := j.expected.Find(id), j.run.Find(id)
	c := Case{ID: id, Earlier: before, Latest: after}
	conclude := func(v Verdict, reason string) Case {
		c.Verdict, c.Reason = v, reason
		return c
	}
	if before != nil && !before.Measured() && before.Failure == "" {
		before = nil // skipped then, so not expected now
	}
	var unusable error
	if before != nil && before.Failure == "" {
		c.Before, unusable = j.expected.Metric(before)
	}
	switch {
	case after != nil && after.Failure != "":
		return conclude(Failed, after.Failure)
	case before == nil && after == nil:
		return conclude(Skipped, j.expected.Find(id).Skip)
	case before == nil && j.isLost(id):
		return conclude(Missing, "the baseline has lost its row")
	case before == nil && after.Skip != "":
		return conclude(Skipped, after.Skip)
	case before == nil:
		c.After, _ = j.run.Metric(after) // for display only
		return conclude(New, "")
	case after != nil && after.Skip != "":
		return conclude(Missing, "skipped: "+after.Skip)
	case after == nil || len(after.Samples) == 0:
		return conclude(Missing, "the run does not have it")
	case before.Failure != "":
		return conclude(Missing, "it failed on the old side: "+before.Failure)
	case unusable != nil:
		return conclude(Missing, "on the old side, "+unusable.Error())
	}
	hardware := Hardware
	if j.policy.AnyThreads || j.policy.Paired { // ab lets the user give each side its own
		hardware = devices
	}
	if differences := hardware(before, after); len(differences) > 0 && !j.policy.AnyHardware {
		c.otherHardware = differences
		return conclude(Missing, "measured on other hardware")
	}
	if err := result.SameWork(before, after); err != nil {
		if j.policy.Paired {
			return conclude(Missing, err.Error())
		}
		return conclude(Missing, err.Error()+"; record it again")
	}
	metric, err := j.run.MetricIn(after, c.Before.Unit)
	if err != nil {
		return conclude(Missing, err.Error())
	}
	if metric.Better = cmp.Or(metric.Better, c.Before.Better); metric.Better != c.Before.Better {
		return conclude(Missing, "the sides declare opposite directions for "+metric.Unit)
	}
	c.After = metric
	switch {
	case j.policy.Paired:
		c.Verdict, c.Reason = j.comparePairs(&c)
	case before.Imported() || after.Imported():
		c.Basis = Values
		c.Verdict, c.Reason = j.compareValues(&c)
	default:
		c.Basis = Samples
		c.Verdict, c.Reason = j.compare(&c)
	}
	c.attribute()
	j.policy.waive(&c)
	j.policy.bind(&c)
	c.checkTraits()
	return c
}
