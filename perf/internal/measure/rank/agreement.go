package rank

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/kernelgate/kernelgate/perf/device"
)

var (
	// ErrElsewhere is wrapped on the ranks that did not fail themselves, but were told that another did.
	ErrElsewhere = errors.New("another rank failed")
	// ErrBroken is wrapped by a failure that the other ranks could not be told of.
	// They may wait for the failed rank for ever.
	ErrBroken = errors.New("it left the others waiting")
)

// Broken returns err, marked with ErrBroken.
func Broken(err error) error { return fmt.Errorf("%w; %w", err, ErrBroken) }

// Skips reports whether an error says that a case cannot run here, not that it failed.
func Skips(err error) bool {
	if errors.Is(err, ErrBroken) {
		return false
	}
	return errors.Is(err, device.ErrUnsupported) || errors.Is(err, device.ErrOutOfMemory)
}

// An Agreement is one rank's part in deciding things together. If one rank gave up by itself,
// the others would wait for it in their next collective. So after each stage of a case, the
// ranks agree on whether to go on.
//
// Everything here is built on Max. Every rank must make the same calls, in the same order.
type Agreement struct {
	Index, Ranks int
	Max          func(words []int64) error // as in Transport
	Progress     *atomic.Int64             // see New
	failure      error                     // once the ranks have agreed to stop
}

// Largest is Max, with its progress counted.
func (a *Agreement) Largest(words []int64) error {
	a.Progress.Add(1)
	defer a.Progress.Add(1)
	if err := a.Max(words); err != nil {
		return Broken(err)
	}
	return nil
}

// Agree returns an error on every rank if any rank gives it one. Later calls return that error
// again without waiting for the other ranks, since they may be unwinding from different places.
func (a *Agreement) Agree(err error) error {
	if a.failure == nil {
		a.failure = a.Settle(err)
	}
	return a.failure
}

// The outcomes of a stage on one rank, from the best to the worst.
const (
	succeeded int64 = iota
	unsupported
	failed
)

func outcomeOf(err error) int64 {
	switch {
	case err == nil:
		return succeeded
	case errors.Is(err, device.ErrUnsupported):
		return unsupported
	}
	return failed
}

// Settle is like Agree, but does not remember device.ErrUnsupported. Every rank gets that error
// once, and they may then go on together.
func (a *Agreement) Settle(err error) error {
	if a.failure != nil {
		return a.failure
	}
	if errors.Is(err, ErrBroken) {
		return err
	}
	mine := outcomeOf(err)
	words := []int64{mine}
	if err := a.Largest(words); err != nil {
		a.failure = err
		return err
	}
	switch worst := words[0]; worst {
	case failed:
		if err == nil || mine == unsupported {
			err = ErrElsewhere
		}
		a.failure = err
	case unsupported:
		if err == nil {
			err = fmt.Errorf("%w: %w", device.ErrUnsupported, ErrElsewhere)
		}
	}
	return err
}

// Gather returns every rank's bytes, by rank. Each rank must give the same number of them.
func (a *Agreement) Gather(mine []byte) ([][]byte, error) {
	size := len(mine)
	all := make([]byte, a.Ranks*size)
	copy(all[a.Index*size:], mine)
	err := a.Merge(all)
	parts := make([][]byte, a.Ranks)
	for i := range parts {
		parts[i] = all[i*size : (i+1)*size]
	}
	return parts, err
}

// Merge sets each byte to the largest value that any rank has for it. So if one rank fills a byte
// in, and the others leave it zero, they all get that rank's value.
func (a *Agreement) Merge(bytes []byte) error {
	words := make([]int64, len(bytes))
	for i, b := range bytes {
		words[i] = int64(b)
	}
	err := a.Largest(words)
	for i, w := range words {
		bytes[i] = byte(w)
	}
	return err
}
