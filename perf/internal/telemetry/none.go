//go:build !(linux && cgo)

package telemetry

import "errors"

// All fails: this build cannot load NVML.
func All() ([]GPU, error) {
	return nil, errors.New("this build cannot load NVML; build on Linux with gcc and CGO_ENABLED=1")
}

// Find fails likewise.
func Find(string) (Sensor, error) {
	_, err := All()
	return nil, err
}
