package rank

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/kernelgate/kernelgate/perf/device"
)

var (
	// ErrElsewhere is wrapped on the ranks that only heard of a failure.
	ErrElsewhere = errors.New("another rank failed")
	// ErrBroken is wrapped by a failure that the other ranks have not heard of.
	// They may wait for this one for ever.
	ErrBroken = errors.New("it left the others waiting")
)

// An Agreement is one rank's part in deciding things together.
type Agreement struct {
	Index, Ranks int
	Max          func(words []int64) error // as in Transport
	Progress     *atomic.Int64
	failure      error
}

// Largest is Max, with its progress counted.
func (a *Agreement) Largest(words []int64) error {
	a.Progress.Add(1)
	defer a.Progress.Add(1)
	if err := a.Max(words); err != nil {
		return fmt.Errorf("%w; %w", err, ErrBroken)
	}
	return nil
}

// Agree returns an error on every rank if any gives one. It then keeps doing so
// without waiting, since the ranks unwind from different places.
func (a *Agreement) Agree(err error) error {
	if a.failure == nil {
		a.failure = a.Settle(err)
	}
	return a.failure
}

// Settle is Agree, except that the ranks may go on together after something
// that is unsupported.
func (a *Agreement) Settle(err error) error {
	if a.failure != nil {
		return a.failure
	}
	if errors.Is(err, ErrBroken) {
		return err
	}
	const fine, unsupported, failed = 0, 1, 2
	mine := int64(fine)
	if errors.Is(err, device.ErrUnsupported) {
		mine = unsupported
	} else if err != nil {
		mine = failed
	}
	worst := []int64{mine}
	if broken := a.Largest(worst); broken != nil {
		err, worst[0] = broken, failed
	}
	switch {
	case worst[0] == failed && (err == nil || mine == unsupported):
		err = ErrElsewhere
	case worst[0] == unsupported && err == nil:
		err = fmt.Errorf("%w: %w", device.ErrUnsupported, ErrElsewhere)
	}
	if worst[0] == failed {
		a.failure = err
	}
	return err
}

// Gather returns every rank's bytes, of which each has as many.
func (a *Agreement) Gather(mine []byte) ([][]byte, error) {
	all := make([]byte, a.Ranks*len(mine))
	copy(all[a.Index*len(mine):], mine)
	err := a.Merge(all)
	parts := make([][]byte, a.Ranks)
	for i := range parts {
		parts[i] = all[i*len(mine):][:len(mine)]
	}
	return parts, err
}

// Merge fills in the bytes that are zero here, and that one other rank has.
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

// Skips reports whether an error says that a case cannot run here, not that it failed.
func Skips(err error) bool {
	return !errors.Is(err, ErrBroken) && (errors.Is(err, device.ErrUnsupported) || errors.Is(err, device.ErrOutOfMemory))
}
