// Package telemetry reads what NVML knows of a GPU, and summarises it. It only
// reads: it never changes a clock, a limit or a mode.
package telemetry

import (
	"errors"
	"math"
)

// A Reading is something that changes while a GPU works.
type Reading int

// The readings. The first seven are those of a Summary.
const (
	Utilisation       Reading = iota // percent of the time that a kernel ran
	MemoryUtilisation                // percent of the time that memory was read or written
	MemoryUsed                       // MiB
	Power                            // watts
	Temperature                      // °C
	SMClock                          // MHz
	MemoryClock                      // MHz

	Events    // result.ClockEvents' bits
	Energy    // joules since the driver was loaded
	Processes // that have a context, this one included
	ECCErrors // since the driver was loaded
	Lanes     // of the PCIe link
)

var readingNames = [...]string{
	"utilisation", "memory utilisation", "memory used", "power", "temperature", "SM clock", "memory clock",
	"clock events", "energy", "processes", "ECC errors", "PCIe width",
}

func (r Reading) String() string { return readingNames[r] }

// A Sensor takes readings of one GPU. Any goroutine may use it.
type Sensor interface {
	Read(Reading) (float64, error)
}

// A GPU is one that NVML has found.
type GPU struct {
	Sensor
	Index int // NVML's, which need not be CUDA's
	UUID  string
}

// errLost is wrapped by the readings of a GPU that has fallen off the bus.
var errLost = errors.New("the GPU is lost")

// value is NaN for a reading that cannot be had, never 0.
func value(s Sensor, r Reading) float64 {
	v, err := s.Read(r)
	if err != nil {
		return math.NaN()
	}
	return v
}
