package sample

import (
	"time"

	"github.com/kernelgate/kernelgate/perf/device"
)

// A Device is a backend as the harness sees it.
type Device interface {
	device.Device
	Clock

	// Available is the number of bytes that Alloc could hand out now.
	Available() (int64, error)
	// Buffers lists what Alloc has handed out since the last Release.
	Buffers() []device.Buffer
	// Release frees every buffer. It follows each case.
	Release() error
	// Ceilings measures the device's limits. It ends with a Release.
	Ceilings() (Ceilings, error)
	Close() error
}

// A Clock times batches of launches.
type Clock interface {
	// Time calls launch n times and waits for the work to finish.
	Time(n int, launch func() error) (Timing, error)
}

// Timing is the duration of a batch of launches.
type Timing struct {
	// Elapsed is read from the device's clock.
	Elapsed time.Duration
	// Preempted is the part of Elapsed that the batch lost because another process,
	// or a hypervisor, had one of its cores. It is zero on a GPU.
	Preempted time.Duration
}

// own is the time that the launches themselves took. The subtraction is not exact
// enough to leave less than a hundredth.
func (t Timing) own() time.Duration { return max(t.Elapsed-t.Preempted, t.Elapsed/100, 1) }

// swamped reports whether so much of a batch was preempted that the rest is unreliable.
func (t Timing) swamped() bool { return t.Preempted > 4*t.own() }

// each is the nanoseconds that one of n launches took.
func (t Timing) each(n int) float64 { return float64(t.own()) / float64(n) }

// Ceilings are a device's measured limits.
type Ceilings struct {
	Bandwidth float64 // bytes a second to and from main memory
	Float32   float64 // flops a second, without tensor cores
	Float64   float64
	Launch    float64 // seconds between launches of an empty kernel
}
