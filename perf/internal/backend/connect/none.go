//go:build !(linux && cgo)

package connect

import (
	"errors"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/measure/rank"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

// CanMeasure reports whether this build has the backends.
const CanMeasure = false

var errNoBackend = errors.New("this build cannot measure; build on Linux with gcc and CGO_ENABLED=1")

// Identify fails: this build has no backend.
func Identify(protocol.Target) ([]device.Info, error) { return nil, errNoBackend }

// Build describes nothing: this build never measures.
func Build() map[string]string { return nil }

// Open fails: this build has no backend.
func Open(protocol.Target) (sample.Device, error) { return nil, errNoBackend }

// Examine finds nothing: this build has no backend.
func Examine(protocol.Target) []protocol.Finding { return nil }

// Carrier fails: this build has no backend.
func Carrier(protocol.Request, func([]int64) error) (rank.Carrier, error) {
	return rank.Carrier{}, errNoBackend
}
