package sample

import (
	"math"
	"slices"
	"time"
)

// A Prober is a Clock whose machine may be shared. Either probe may be nil.
type Prober interface {
	Probes() (core, memory func() error)
}

const (
	// The core probe runs this often between batches: a neighbour comes and goes
	// within tens of milliseconds. The memory probe would empty the caches, so it
	// runs only before and after.
	probeEvery = time.Millisecond
	forever    = time.Duration(math.MaxInt64)
)

type probe struct {
	clock  Clock
	launch func() error
	due    time.Duration
	times  []float64
}

func probesOf(c Clock) (core, memory *probe) {
	core, memory = &probe{clock: c}, &probe{clock: c}
	if p, ok := c.(Prober); ok {
		core.launch, memory.launch = p.Probes()
	}
	return core, memory
}

// take runs the probe if it is due, when the batches have taken so long.
func (p *probe) take(spent time.Duration) {
	if p.launch == nil || spent < p.due {
		return
	}
	p.due = spent + probeEvery
	if t, err := timed(p.clock, 1, p.launch); err == nil && t.Elapsed > t.Preempted {
		p.times = append(p.times, float64(t.Elapsed-t.Preempted))
	}
}

// nanoseconds is the median, or zero.
func (p *probe) nanoseconds() float64 {
	if len(p.times) == 0 {
		return 0
	}
	slices.Sort(p.times)
	return (p.times[(len(p.times)-1)/2] + p.times[len(p.times)/2]) / 2
}
