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
	kernel   Kernel
	memory   *snapshot.Snapshot
	launches int
}

var errIdle = errors.New("wrong result: after the timed launches, one more wrote none of the output that the first launch wrote")

// beginVerifying comes before the first launch. From then on the kernel counts its launches.
func (v *visit) beginVerifying(k *Kernel, buffers []device.Buffer) error {
	memory, err := snapshot.Take(v.device, buffers)
	state := &verification{memory: memory}
	launch := k.Launch
	k.Launch = func() error {
		state.launches++
		return launch()
	}
	state.kernel = *k
	v.verification = state
	return v.agree(err)
}

// verifyFirstLaunch is the check that every kernel must pass.
func (v *visit) verifyFirstLaunch() error {
	if err := v.agree(v.verification.memory.NoteFirstLaunch()); err != nil {
		return err
	}
	err := v.verification.kernel.Verify()
	if err != nil {
		err = fmt.Errorf("wrong result: %w", err)
	}
	return v.agree(err)
}

// verifyTimedLaunches finds out how far Verify vouches for them. Verify is written for
// one launch, so a rejection is no error here: the kernel may accumulate. The gate
// compares the outcome with that of the old side.
func (v *visit) verifyTimedLaunches() error {
	state := v.verification
	// A kernel that swaps or rotates its data in place is right again every few launches.
	// Ending on a multiple of the likely periods gives it the same outcome in every run.
	const period = 6
	if err := v.launchUntimed(period - 1 - state.launches%period); err != nil {
		return err
	}
	if err := v.agree(state.memory.ClearOutputs()); err != nil {
		return err
	}
	if err := v.launchUntimed(1); err != nil {
		return err
	}
	idle, err := state.memory.Idle()
	if idle {
		err = errIdle
	}
	if err := v.agree(err); err != nil {
		return err
	}

	rejection := state.kernel.Verify()
	if rejection != nil {
		v.reply.Rejection = rejection.Error()
	}
	rejected, err := v.onAnyRank(rejection != nil)
	if err != nil {
		return err
	}
	switch {
	case !rejected:
		v.reply.Verified = result.Repeatable
		v.reply.Unwatched = !state.memory.HasOutputs()
	case v.rank != nil || !state.memory.CanRestore(): // ranks may count their steps in memory, and would wait for ever
		v.reply.Verified = result.FirstLaunchOnly
		v.reply.Unwatched = true
	default:
		v.reply.Verified, err = v.verifyAfterRestart()
	}
	return err
}

// verifyAfterRestart gives a kernel that accumulates its first memory again.
func (v *visit) verifyAfterRestart() (result.Trait, error) {
	state := v.verification
	if err := state.memory.Restore(); err != nil {
		return "", err
	}
	if err := v.launchUntimed(1); err != nil {
		return "", err
	}
	if rejection := state.kernel.Verify(); rejection != nil {
		v.reply.Rejection = rejection.Error()
		return result.FirstLaunchOnly, nil
	}
	return result.Restartable, nil
}

// launchUntimed returns when every rank has finished n launches.
func (v *visit) launchUntimed(n int) error {
	_, err := v.device.Time(n, v.verification.kernel.Launch)
	if err != nil && v.rank != nil {
		return fmt.Errorf("%w; %w", err, rank.ErrBroken)
	}
	return v.agree(err)
}

// onAnyRank reports whether a condition holds here or on another rank.
func (v *visit) onAnyRank(holds bool) (bool, error) {
	if v.rank == nil {
		return holds, nil
	}
	votes := []int64{0}
	if holds {
		votes[0] = 1
	}
	err := v.rank.Largest(votes)
	return votes[0] == 1, err
}

// rejectsAtFirst checks that Verify fails before any launch, on some rank at least.
func (v *visit) rejectsAtFirst(k Kernel) error {
	rejected, err := v.onAnyRank(k.Verify() != nil)
	if err == nil && !rejected {
		return errors.New("its Verify passes before any launch, so it would pass a kernel that does nothing")
	}
	return err
}
