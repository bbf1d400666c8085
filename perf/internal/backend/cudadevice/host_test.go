//go:build linux && cgo

package cudadevice

import (
	"errors"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
)

// onStream returns a launch of 1000 threads, on d's own stream or else on the default stream.
func onStream(t *testing.T, d *Device, isOwn bool) func() error {
	l := cuda.Launch{Module: everyday, Name: "coordinates", Grid: cuda.Dim3{1}, Block: cuda.Dim3{1000}, Args: []any{device.NewArray(d, make([]int32, 1000))}}
	f, err := d.function(l.Module, l.Name)
	require.NoError(t, err)
	stream := d.stream
	if !isOwn {
		stream = nil
	}
	launch, err := d.prepare(f, l, stream)
	require.NoError(t, err)
	return launch
}

// ofOneLaunch is the stand-in's time for 1000 threads.
const ofOneLaunch = 2050 * time.Microsecond

// timeHost launches a host function once, as the harness does, and then times ten calls.
func timeHost(t *testing.T, d *Device, f func() error) (time.Duration, error) {
	launch, err := d.PrepareHost(func(stream unsafe.Pointer) error {
		assert.Equal(t, unsafe.Pointer(d.stream), stream)
		return f()
	})
	require.NoError(t, err)
	if _, err := d.Time(1, launch); err != nil {
		return 0, err
	}
	timing, err := d.Time(10, launch)
	return timing.Elapsed / 10, err
}

func TestAHostFunctionsWorkIsTimed(t *testing.T) {
	d := standIn(t, "")
	queue := onStream(t, d, true)
	out := device.NewArray(d, make([]int32, 1000))
	fork, _, err := d.PrepareBeside(cuda.Call{PTX: everyday, Name: "coordinates", Blocks: 1, Threads: 1000, Args: []any{out}})
	require.NoError(t, err)
	for name, f := range map[string]func() error{
		"on its stream":                   queue,
		"with a wait for its stream":      func() error { return errors.Join(queue(), d.Wait()) },
		"on a stream that it never joins": fork,
	} {
		elapsed, err := timeHost(t, d, f)
		require.NoError(t, err, name)
		assert.InEpsilon(t, ofOneLaunch, elapsed, 1e-4, name)
	}
}

func TestAHostFunctionThatIsMisusedFails(t *testing.T) {
	d := standIn(t, "devices=2")
	peer, err := d.Peer()
	require.NoError(t, err)
	onDefault := onStream(t, d, false)
	ignoringTheRefusal := func() error {
		_ = onDefault()
		return nil
	}
	for name, c := range map[string]struct {
		f    func() error
		want error
	}{
		"the default stream":    {onDefault, errDefaultStream},
		"an unchecked launch":   {ignoringTheRefusal, errDefaultStream},
		"a wait for the device": {d.waitForAllStreams, errDefaultStream},
		"another device":        {peer.Wait, errOtherContext},
		"its own error":         {func() error { return assert.AnError }, assert.AnError},
	} {
		_, err := timeHost(t, d, c.f)
		require.ErrorIs(t, err, c.want, name)
	}
	_, err = timeHost(t, d, onStream(t, d, true))
	require.NoError(t, err, "the device is still usable")
	_, err = d.PrepareHost(nil)
	require.ErrorIs(t, err, errNoHostFunc)
}

func TestAFaultInAHostFunctionsKernelFails(t *testing.T) {
	d := standIn(t, "fault=coordinates")
	_, err := timeHost(t, d, onStream(t, d, true))
	require.ErrorContains(t, err, "ILLEGAL_ADDRESS")
}

func TestRunHostMayUseTheDefaultStream(t *testing.T) {
	d := standIn(t, "")
	onDefault := onStream(t, d, false)
	launch := func() error { return d.RunHost(func(unsafe.Pointer) error { return onDefault() }) }
	timing, err := d.Time(10, launch)
	require.NoError(t, err)
	assert.InEpsilon(t, 10*ofOneLaunch, timing.Elapsed, 1e-4)
}
