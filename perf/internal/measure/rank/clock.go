package rank

import (
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

// A Clock gives every rank the slowest one's time, so they all choose the same
// number of launches. It is a sample.Clock.
type Clock struct {
	*Agreement
	Device sample.Device
	// LeadIn is called before each batch, so that the ranks start it together.
	LeadIn func() error
}

// Time implements sample.Clock.
func (c Clock) Time(n int, launch func() error) (sample.Timing, error) {
	if err := c.LeadIn(); err != nil {
		return sample.Timing{}, Broken(err)
	}
	t, err := c.Device.Time(n, launch)
	if err != nil {
		return t, Broken(err)
	}
	words := []int64{int64(t.Elapsed), int64(t.Preempted)}
	err = c.Largest(words)
	return sample.Timing{Elapsed: time.Duration(words[0]), Preempted: time.Duration(words[1])}, err
}

// LineUp is the lead-in of ranks on CPUs. A rank that waits long at a barrier gives its
// core away, and may get it back only after the others have started their clocks. So the
// ranks repeat the barrier until none of them had to wait at the one before.
func (a *Agreement) LineUp() error {
	const (
		mostBarriers = 8
		shortWait    = 50 * time.Microsecond
	)
	waited := time.Hour // so that the first barrier is never the last
	for range mostBarriers {
		longestWait := []int64{int64(waited)}
		began := time.Now()
		if err := a.Largest(longestWait); err != nil {
			return err
		}
		waited = time.Since(began)
		if time.Duration(longestWait[0]) < shortWait {
			break
		}
	}
	return nil
}
