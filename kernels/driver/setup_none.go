//go:build !(linux && cgo)

package driver

import (
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

// This build has no backend. It only lists the cases.
func (spec) setup(device.Device) (perf.Kernel, error) { return perf.Kernel{}, device.ErrUnsupported }
