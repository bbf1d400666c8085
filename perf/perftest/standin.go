//go:build linux && cgo

package perftest

import (
	"fmt"
	"testing"

	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cudadevice"
	"github.com/kernelgate/kernelgate/perf/internal/testkit/standin"
)

// A standIn is the stand-in driver's GPU. It refuses the cases that it cannot run, so that
// they are skipped.
type standIn struct {
	*cudadevice.Device
	launchErr error // of PrepareLaunch
	hostErr   error // of PrepareHost and RunHost
}

func openStandIn(t *testing.T, settings string, sources []string) *standIn {
	t.Helper()
	_, noGPU := cudadevice.Identify("") // this asks the real driver
	standin.Use(t, settings, sources...)
	s := &standIn{Device: openGPU(t)}
	switch {
	case len(sources) == 0:
		s.launchErr = fmt.Errorf("%w, as the stand-in was given no source of its kernels", cudadevice.ErrNeedsGPU)
		s.hostErr = s.launchErr
	case noGPU == nil:
		// A library stays bound to the first CUDA runtime that it finds, and the GPU needs the real one.
		s.hostErr = fmt.Errorf("%w, and its host function runs on this machine's", cudadevice.ErrNeedsGPU)
	default:
		standin.LoadRuntime(t)
	}
	return s
}

func (s *standIn) PrepareLaunch(l cuda.Launch) (launch func() error, err error) {
	if s.launchErr != nil {
		return nil, s.launchErr
	}
	return s.Device.PrepareLaunch(l)
}

func (s *standIn) PrepareHost(f cuda.HostFunc) (launch func() error, err error) {
	if s.hostErr != nil {
		return nil, s.hostErr
	}
	return s.Device.PrepareHost(f)
}

func (s *standIn) RunHost(f cuda.HostFunc) error {
	if s.hostErr != nil {
		return s.hostErr
	}
	return s.Device.RunHost(f)
}
