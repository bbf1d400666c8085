package perf

import (
	"errors"
	"fmt"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/rank"
	"github.com/kernelgate/kernelgate/perf/internal/measure/snapshot"
)

// A verification follows a kernel from before its first launch until after the timed ones.
type verification struct {
	kernel   Kernel // the case's first copy
	memory   *snapshot.Snapshot
	launches int // of that copy, so far
}

var errNothingWritten = errors.New("wrong result: after the timed launches, one more wrote none of the output that the first launch wrote")

// beginVerifying takes a snapshot of the buffers before the first launch, and changes k so that
// it counts its launches.
func (m *measurement) beginVerifying(k *Kernel, buffers []device.Buffer) error {
	memory, err := snapshot.Take(m.device, buffers)
	state := &verification{memory: memory}
	launch := k.Launch
	k.Launch = func() error {
		state.launches++
		return launch()
	}
	state.kernel = *k
	m.verification = state
	return m.agree(err)
}

// verifyFirstLaunch is the check that every kernel must pass.
func (m *measurement) verifyFirstLaunch() error {
	err := m.verification.memory.NoteFirstLaunch()
	if err := m.agree(err); err != nil {
		return err
	}
	err = m.verification.kernel.Verify()
	if err != nil {
		err = fmt.Errorf("wrong result: %w", err)
	}
	return m.agree(err)
}

// verifyTimedLaunches finds out how far Verify vouches for the timed launches, and puts that in
// the reply. Verify is written for one launch, and the kernel may accumulate, so a rejection is
// no error here. The gate compares the outcome with that of the old side.
func (m *measurement) verifyTimedLaunches() error {
	if err := m.checkStillWrites(); err != nil {
		return err
	}
	m.noteHostLibraries()
	state := m.verification
	rejection := state.kernel.Verify()
	if rejection != nil {
		m.reply.Rejection = rejection.Error()
	}
	rejected, err := m.onAnyRank(rejection != nil)
	if err != nil {
		return err
	}
	switch {
	case !rejected:
		m.reply.Verified = result.Repeatable
		m.reply.Unwatched = !state.memory.HasOutputs()
	case m.rank != nil || !state.memory.CanRestore():
		// Ranks are never restarted: they may count their steps in memory, and would then wait for ever.
		m.reply.Verified = result.FirstLaunchOnly
		m.reply.Unwatched = true
	default:
		m.reply.Verified, err = m.verifyAfterRestart()
	}
	return err
}

// checkStillWrites catches a kernel that has stopped doing its work. It clears the output, and
// returns an error unless one more launch writes to it.
func (m *measurement) checkStillWrites() error {
	state := m.verification
	// A kernel that swaps or rotates its data in place is right again every few launches.
	// Ending on a multiple of the likely periods gives it the same outcome in every run.
	const period = 6
	padding := period - 1 - state.launches%period // the launch below completes the multiple
	if err := m.launchUntimed(padding); err != nil {
		return err
	}
	err := state.memory.ClearOutputs()
	if err := m.agree(err); err != nil {
		return err
	}
	if err := m.launchUntimed(1); err != nil {
		return err
	}
	stillCleared, err := state.memory.StillCleared()
	if stillCleared {
		err = errNothingWritten
	}
	return m.agree(err)
}

// verifyAfterRestart checks a kernel that accumulates. It puts the memory back as Setup left
// it, launches once and calls Verify again.
func (m *measurement) verifyAfterRestart() (result.Trait, error) {
	state := m.verification
	if err := state.memory.Restore(); err != nil {
		return "", err
	}
	if err := m.launchUntimed(1); err != nil {
		return "", err
	}
	if rejection := state.kernel.Verify(); rejection != nil {
		m.reply.Rejection = rejection.Error()
		return result.FirstLaunchOnly, nil
	}
	return result.Restartable, nil
}

// launchUntimed returns when every rank has finished n launches.
func (m *measurement) launchUntimed(n int) error {
	_, err := m.device.Time(n, m.verification.kernel.Launch)
	if err != nil && m.rank != nil {
		return rank.Broken(err)
	}
	return m.agree(err)
}

// onAnyRank reports whether a condition holds here or on another rank.
func (m *measurement) onAnyRank(holds bool) (bool, error) {
	if m.rank == nil {
		return holds, nil
	}
	votes := []int64{0}
	if holds {
		votes[0] = 1
	}
	err := m.rank.Largest(votes)
	return votes[0] == 1, err
}

// checkVerifyCanFail returns an error unless Verify fails before any launch, on at least one rank.
func (m *measurement) checkVerifyCanFail(k Kernel) error {
	rejection := k.Verify()
	rejected, err := m.onAnyRank(rejection != nil)
	if err == nil && !rejected {
		return errors.New("its Verify passes before any launch, so it would pass a kernel that does nothing")
	}
	return err
}
