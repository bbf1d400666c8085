//go:build !(linux && cgo)

package sensors

import (
	"errors"

	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
)

// All fails: this build cannot load NVML.
func All() ([]telemetry.GPU, error) {
	return nil, errors.New("this build cannot load NVML; build on Linux with gcc and CGO_ENABLED=1")
}

// Find fails likewise.
func Find(string) (telemetry.Sensor, error) {
	_, err := All()
	return nil, err
}
