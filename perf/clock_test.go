package perf

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

// A throttlingGPU takes a millisecond for a launch, and two after it has been busy for two seconds.
type throttlingGPU struct {
	sample.Device
	busy time.Duration
}

func (*throttlingGPU) Info() device.Info         { return device.Info{Backend: device.CUDA} }
func (*throttlingGPU) Available() (int64, error) { return 1 << 30, nil }
func (*throttlingGPU) Buffers() []device.Buffer  { return nil }
func (*throttlingGPU) Release() error            { return nil }

func (g *throttlingGPU) Time(n int, launch func() error) (sample.Timing, error) {
	began := g.busy
	for range n {
		if err := launch(); err != nil {
			return sample.Timing{}, err
		}
		if g.busy > 2*time.Second {
			g.busy += time.Millisecond
		}
		g.busy += time.Millisecond
	}
	return sample.Timing{Elapsed: g.busy - began}, nil
}

func nothing() error { return nil }

// sampleOf takes a sample of a case whose Setup returns k.
func sampleOf(c Case, k Kernel) (sample.Sample, error) {
	k.Verify = nothing
	c.Setup = func(device.Device) (Kernel, error) { return k, nil }
	m := measurement{Case: c, device: &throttlingGPU{}}
	reply, err := m.measure()
	return reply.Sample, err
}

func TestOnlyASustainedCaseSeesTheClocksFall(t *testing.T) {
	for length, want := range map[time.Duration]float64{0: 1e6, 4 * time.Second: 2e6} {
		s, err := sampleOf(Case{Sustain: length}, Kernel{Launch: nothing})
		require.NoError(t, err)
		assert.InEpsilon(t, want, s.Nanoseconds, 1e-9)
	}
}

func TestTheHostsClockTimesTheCallAndNotTheDevice(t *testing.T) {
	const wait = 30 * time.Millisecond
	launch := func() error {
		time.Sleep(wait)
		return nil
	}
	s, err := sampleOf(Case{Clock: HostClock}, Kernel{Launch: launch})
	require.NoError(t, err)
	assert.GreaterOrEqual(t, s.Nanoseconds, float64(wait))
}

func TestAnOccasionalStallShowsOnTheHostsClock(t *testing.T) {
	const stall = time.Second
	launches := 0
	k := Kernel{Launch: nothing}
	k.Elapsed = func() time.Duration {
		launches++
		if launches%80 == 0 {
			return stall
		}
		return time.Millisecond
	}
	s, err := sampleOf(Case{Clock: HostClock}, k)
	require.NoError(t, err)
	assert.Greater(t, s.Nanoseconds, 10e6)
	assert.Equal(t, stall, s.Slowest)

	_, err = sampleOf(Case{}, k)
	assert.ErrorContains(t, err, "needs the HostClock")
}

// A launch that starts a process to time one call would otherwise be repeated for minutes.
func TestWhatIsNotTimedStillEndsASample(t *testing.T) {
	launch := func() error {
		time.Sleep(sample.CallPlan.Measure)
		return nil
	}
	s, err := sampleOf(Case{Clock: HostClock}, Kernel{Launch: launch, Elapsed: func() time.Duration { return time.Microsecond }})
	require.NoError(t, err)
	assert.Equal(t, sample.Sample{Nanoseconds: 1000, Launches: 1, Slowest: time.Microsecond}, s)
}

func TestAKernelIsClosedEvenAfterItFails(t *testing.T) {
	errLaunch := errors.New("no launch")
	errClose := errors.New("no close")
	for want, launch := range map[error]func() error{errClose: nothing, errLaunch: func() error { return errLaunch }} {
		closed := 0
		closeKernel := func() error {
			closed++
			return errClose
		}
		_, err := sampleOf(Case{}, Kernel{Launch: launch, Close: closeKernel})
		assert.ErrorIs(t, err, want)
		assert.Equal(t, 1, closed)
	}
}
