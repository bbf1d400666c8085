//go:build !(linux && cgo)

package sensors

import (
	"errors"

	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
)

var errNoNVML = errors.New("this build cannot load NVML; build on Linux with gcc and CGO_ENABLED=1")

// All fails: this build cannot load NVML.
func All() ([]telemetry.GPU, error) { return nil, errNoNVML }

// Find fails: this build cannot load NVML.
func Find(string) (telemetry.Sensor, error) { return nil, errNoNVML }
