// Package telemetry holds a GPU's readings, such as its clocks and power, and the files
// that summarise them. Package sensors takes the readings.
package telemetry

import "math"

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

// summaryReadings is how many of the readings a Summary has.
const summaryReadings = int(MemoryClock) + 1

var readingNames = [...]string{
	"utilisation", "memory utilisation", "memory used", "power", "temperature", "SM clock", "memory clock",
	"clock events", "energy", "processes", "ECC errors", "PCIe width",
}

func (r Reading) String() string { return readingNames[r] }

// isImpossible reports whether no GPU can give v for one of a Summary's readings. It is
// false for NaN, which is an absent reading.
func (r Reading) isImpossible(v float64) bool {
	switch {
	case math.IsInf(v, 0):
		return true
	case v < 0:
		return r != Temperature
	}
	return v > 100 && smiFields[r].unit == "%"
}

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
