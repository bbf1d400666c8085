// Package sensors reads what NVML knows of a GPU. It only reads: it never changes a
// clock, a limit or a mode.
package sensors

import (
	"errors"
	"math"

	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
)

// errLost is wrapped by the readings of a GPU that has fallen off the bus.
var errLost = errors.New("the GPU is lost")

// value is NaN for a reading that cannot be had, never 0.
func value(s telemetry.Sensor, r telemetry.Reading) float64 {
	v, err := s.Read(r)
	if err != nil {
		return math.NaN()
	}
	return v
}
