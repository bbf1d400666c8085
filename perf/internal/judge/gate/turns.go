package gate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// OldBuilds are the programs that recorded a baseline.
type OldBuilds interface {
	// IsRunning reports whether the program that has a case is the one that recorded it.
	IsRunning(id result.ID) bool
	// Pair makes the cases ready for turns. Its error ends the run.
	Pair(ids []result.ID) (Pairing, error)
}

// A Pairing takes turns between the old builds and the new.
type Pairing struct {
	Pairer
	Before, After *result.Set // which the Pairer fills
	// Absent says, for each case that has no old build, why that is and what to do.
	Absent map[result.ID]string
}

// isUnchanged reports whether a case has the recording's code and its environment.
func (s *sequence) isUnchanged(c Case) bool {
	return s.old != nil && c.Basis == Samples && s.old.IsRunning(c.ID) && c.sameBuild() && c.environmentChanges() == nil
}

// takeTurns judges the wanted cases in turns with the builds that recorded them.
func (s *sequence) takeTurns(wanted func(Case) bool) {
	if s.old == nil || s.err != nil {
		return
	}
	var ids []result.ID
	for _, c := range s.all() {
		if c.Basis != Samples || !wanted(c) || s.isUnchanged(c) {
			continue
		}
		if changes := c.environmentChanges(); changes != nil {
			s.noTurns[c.ID] = strings.Join(changes, "; ") + "; turns run both builds in today's environment, so they cannot judge that"
		} else {
			ids = append(ids, c.ID)
		}
	}
	if ids == nil {
		return
	}
	pairing, err := s.old.Pair(ids)
	if err != nil {
		s.err = err
		return
	}
	for id, reason := range pairing.Absent {
		s.noTurns[id] = reason
	}
	if len(pairing.Before.Cases) > 0 {
		s.judgeTurns(pairing)
	}
}

func (s *sequence) judgeTurns(pairing Pairing) {
	turns := judge{expected: pairing.Before, run: pairing.After, policy: s.policy, others: s.cases() - len(pairing.Before.Cases)}
	turns.policy.Paired = true
	s.err = turns.pair(nil, pairing)
	for _, c := range turns.all() {
		switch {
		case c.Verdict == Failed:
			s.run.Case(c.ID).Failure = c.Reason
		case c.Comparison == nil:
			s.noTurns[c.ID] = "the old build could not measure " + c.Name + ": " + c.Reason
		default:
			s.inTurns[c.ID] = c
		}
	}
}

// settle gives a case the verdict that follows from both comparisons.
func (s *sequence) settle(stored Case) Case {
	turns, tookTurns := s.inTurns[stored.ID]
	switch {
	case stored.Basis != Samples:
		return stored
	case s.isUnchanged(stored) && OnGPU(stored.Latest) && (!stored.Undecided || stored.isSuspicious()):
		return stored
	case s.isUnchanged(stored):
		return unchanged(stored)
	case !tookTurns:
		return stored
	case turns.IsSlower() && (turns.Verdict == Slower || stored.Verdict != Slower):
		turns.Culprit = Code
	case OnGPU(stored.Latest) && stored.IsSlower():
		if turns.High < max(stored.Low, turns.Margin) {
			stored.Culprit = Machine
		}
		stored.Reason = Join(stored.Reason, fmt.Sprintf("in turns with the old build the change was %+.1f%%", 100*turns.Change))
		return stored
	case OnGPU(stored.Latest) && (stored.isSuspicious() || turns.High > stored.High):
		return stored
	}
	// Turns leave the caches colder, so the samples that were taken alone have to agree.
	alone := (1+stored.Change)/(1+turns.Change) - 1
	shown := newRatios(stored.Before.Costs(), turns.Before.Costs()).lower(intervalLevel) - 1
	turns.Drift = &Drift{Change: relative(stored.Before, turns.Before.Values), Slower: min(shown, alone) > stored.Margin}
	turns.Earlier = stored.Earlier
	if stored.leaks() && turns.Verdict != Slower { // the thread slows both sides alike
		turns.doubt(unknownLeak)
	}
	return turns
}

// isSuspicious reports whether a GPU may well be slower. Turns would not show that,
// nor does it matter that the code is unchanged.
func (c Case) isSuspicious() bool {
	return c.tooFew || c.Low > c.Margin || c.Change > c.Bound
}

// unchanged is the verdict on code that is known to be the recording's. Whatever the
// samples show is the machine's.
func unchanged(c Case) Case {
	drift := &Drift{Change: c.Change, Slower: c.Low > c.Margin}
	return Case{
		ID: c.ID, Verdict: Same, Basis: SameBuild, Drift: drift,
		Before: c.Before, After: c.After, Earlier: c.Earlier, Latest: c.Latest,
		Comparison: &Comparison{P: c.P, Margin: c.Margin, Bound: c.Bound, Detectable: math.Inf(1)},
	}
}

// explain says how the cases were decided, and why some had no turns.
func (s *sequence) explain(r *Report) {
	var notes, slower, obstacles []string
	var same, inTurns int
	worst := 0.0
	for _, c := range r.Cases {
		if c.Comparison == nil {
			continue
		}
		if c.Basis == SameBuild || s.isUnchanged(c) {
			same++
		}
		if c.Basis == Turns {
			inTurns++
		}
		if c.Drift != nil && c.Drift.Slower {
			slower = append(slower, c.Name)
			worst = max(worst, c.Drift.Change)
		}
		why := "no turns were taken: " + s.noTurns[c.ID]
		switch {
		case s.noTurns[c.ID] == "":
		case c.Undecided:
			obstacles = append(obstacles, why)
		default:
			notes = append(notes, why)
		}
	}
	slices.Sort(obstacles)
	slices.Sort(notes)
	for _, obstacle := range slices.Compact(obstacles) {
		r.MarkIncomplete(obstacle)
	}
	notes = slices.DeleteFunc(slices.Compact(notes), func(note string) bool { return slices.Contains(obstacles, note) })
	if same > 0 {
		notes = append(notes, fmt.Sprintf("the very same binary recorded the baseline of %d of the cases, so each was measured and verified, and needs no turns", same))
	}
	if inTurns > 0 {
		notes = append(notes, fmt.Sprintf("turns with the build that recorded the baseline judged %d of the cases", inTurns))
	}
	if slower != nil {
		notes = append(notes, fmt.Sprintf("the machine is slower than when the baseline was recorded, by up to %.0f%%, in %s; that is not the code's doing", 100*worst, Some(slower, 3)))
	}
	r.Notes = append(notes, r.Notes...)
}
