package perf

import (
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

// A Clock is what times a case.
type Clock int

const (
	// DeviceClock times the work that the launches do on the device. It is the default.
	DeviceClock Clock = iota
	// HostClock times the calls of Launch, as their caller sees them, and not the work that
	// they leave queued. It suits a call into a driver or a library. A sample is the mean of
	// its launches, so a call that stalls now and then counts in full. Such times vary more
	// than a GPU's do, and the case's default margin is 20%.
	HostClock
)

// A hostClock implements sample.Clock for a case on the HostClock. It counts only the calls
// of a function from its method timed.
type hostClock struct {
	device sample.Clock
	batch  sample.Timing // so far
}

// timed returns a function that launches k, and adds its time to the current batch.
func (c *hostClock) timed(k Kernel) func() error {
	return func() error {
		began := time.Now()
		err := k.Launch()
		took := time.Since(began)
		if k.Elapsed != nil {
			took = k.Elapsed()
		}
		c.batch.Elapsed += took
		c.batch.Slowest = max(c.batch.Slowest, took)
		return err
	}
}

// Time goes through the device's clock, because that waits for the queued work and reports its errors.
func (c *hostClock) Time(n int, launch func() error) (sample.Timing, error) {
	c.batch = sample.Timing{}
	began := time.Now()
	_, err := c.device.Time(n, launch)
	c.batch.Untimed = max(time.Since(began)-c.batch.Elapsed, 0)
	return c.batch, err
}
