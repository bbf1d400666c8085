package perf

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
)

func TestAuthorsMistakesAreNamed(t *testing.T) {
	setup := func(device.Device) (Kernel, error) { return Kernel{}, nil }
	setupRank := func(device.Device, comm.Comm) (Kernel, error) { return Kernel{}, nil }
	family := func(name string, cases ...Case) Family {
		return Family{Name: name, Cases: func(Target) []Case { return cases }}
	}
	good := Case{Name: "n=1/kind=a-b", Setup: setup}
	_, err := newCatalog([]Family{family("F", good)}, Target{})
	require.NoError(t, err)
	for want, families := range map[string][]Family{
		`family "lower"`:        {family("lower")},
		`family "F"`:            {family("F"), family("F")},
		"two cases":             {family("F", good, good)},
		`"F/size-64": a name`:   {family("F", Case{Name: "size-64", Setup: setup})},
		`"F/a b": a name`:       {family("F", Case{Name: "a b", Setup: setup})},
		"may have overflowed":   {family("F", Case{Name: "a", Memory: -1, Setup: setup})},
		`"F/a": it has no Set`:  {family("F", Case{Name: "a"})},
		"neither DeviceClock":   {family("F", Case{Name: "a", Clock: 7, Setup: setup})},
		"needs the DeviceClock": {family("F", Case{Name: "ranks=2/nodes=1", Clock: HostClock, SetupRank: setupRank})},
	} {
		_, err := newCatalog(families, Target{})
		assert.ErrorContains(t, err, want)
	}
}

func TestCopiesOutgrowAGPUsCache(t *testing.T) {
	gpu := device.Info{Backend: device.CUDA, Cache: 50 << 20}
	assert.Equal(t, []int64{200, 2, 1, 256, 4, 1, 1}, []int64{
		copies(gpu, Case{Memory: 786432}, 1<<36), copies(gpu, Case{Memory: 100 << 20}, 1<<36), copies(gpu, Case{Memory: 150 << 20}, 1<<36),
		copies(gpu, Case{Memory: 8}, 1<<36), copies(gpu, Case{Memory: 1 << 20}, 8<<20), copies(gpu, Case{Memory: 8, HostMemory: 8}, 1<<36),
		copies(device.Info{Backend: device.CPU, Cache: 50 << 20}, Case{Memory: 8}, 1<<36),
	})
}
