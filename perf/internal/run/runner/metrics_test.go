package runner

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

func TestOnlyAGPUsLaunchBoundCasesAreHostBound(t *testing.T) {
	isHostBound := func(backend string, c protocol.Case, nanoseconds float64) bool {
		reply := protocol.Reply{Sample: sample.Sample{Nanoseconds: nanoseconds}}
		values := metrics(c, reply, device.Info{Backend: backend}, sample.Ceilings{Launch: 2e-6})
		measured := result.Case{Samples: []result.Sample{{Values: values}}}
		return measured.Has(result.HostBound)
	}
	kernel := protocol.Case{Precision: device.Float32}
	assert.True(t, isHostBound(device.CUDA, kernel, 3000))
	assert.False(t, isHostBound(device.CUDA, kernel, 5000))
	assert.False(t, isHostBound(device.CPU, kernel, 3000))
	assert.True(t, isHostBound(device.CUDA, protocol.Case{LaunchBound: true}, 9000))
}

func TestCasesOnTheHostsClockHaveWorkersOfTheirOwn(t *testing.T) {
	keys := map[sessionKey]bool{}
	for _, c := range []protocol.Case{{}, {Devices: 2}, {HostClock: true}, {HostClock: true, Devices: 2}} {
		keys[Case{Case: c}.sessionKey()] = true
	}
	assert.Len(t, keys, 3)
}
