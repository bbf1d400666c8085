package runner

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

var someCeilings = sample.Ceilings{Bandwidth: 100e9, Float32: 1000e9, Float64: 500e9}

func inAMicrosecond() protocol.Reply { return protocol.Reply{Sample: sample.Sample{Nanoseconds: 1000}} }

func TestRoofline(t *testing.T) {
	const none = 0
	for name, c := range map[string]struct {
		protocol.Case
		want float64
	}{
		"bound by memory":     {protocol.Case{Bytes: 50_000, Flops: 1000, Memory: 50_000, Precision: device.Float32}, 50},
		"by arithmetic":       {protocol.Case{Bytes: 1000, Flops: 800_000, Memory: 2000, Precision: device.Float32}, 80},
		"in float64":          {protocol.Case{Bytes: 1000, Flops: 200_000, Memory: 2000, Precision: device.Float64}, 40},
		"just above":          {protocol.Case{Bytes: 104_000, Memory: 104_000, Precision: device.Float32}, 100},
		"far above":           {protocol.Case{Bytes: 153_000, Memory: 153_000, Precision: device.Float32}, none},
		"in the cache":        {protocol.Case{Bytes: 500_000, Flops: 100_000, Memory: 1000, Precision: device.Float32}, none},
		"partly in the cache": {protocol.Case{Bytes: 50_000, Flops: 1000, Memory: 2000, Precision: device.Float32}, none},
		"in float16":          {protocol.Case{Bytes: 1000, Flops: 1000, Memory: 2000, Precision: device.Float16}, none},
	} {
		line := result.Sample{Values: metrics(c.Case, inAMicrosecond(), device.Info{Cache: 1000}, someCeilings)}
		got, shown := line.Get(result.Roofline)
		assert.InDelta(t, c.want, got, 1e-9, name)
		assert.Equal(t, c.want != none, shown, name)
	}
}

func TestARateBeyondAGPUIsRefused(t *testing.T) {
	gpu := device.Info{Backend: device.CUDA, Cache: 1000}
	for name, c := range map[string]struct {
		protocol.Case
		possible bool
	}{
		"tensor cores":      {protocol.Case{Flops: 16e6, Precision: device.Float32}, true},
		"beyond them":       {protocol.Case{Flops: 16e8, Precision: device.Float32}, false},
		"from the cache":    {protocol.Case{Bytes: 1e6, Memory: 500, Precision: device.Float32}, true},
		"as fast from DRAM": {protocol.Case{Bytes: 1e6, Memory: 1e6, Precision: device.Float32}, false},
	} {
		err := checkRate(c.Case, inAMicrosecond(), gpu, someCeilings)
		assert.Equal(t, c.possible, err == nil, name)
	}
}

func TestAWildcardCoversDeletedPackages(t *testing.T) {
	p := Packages{paths: []string{"m/one"}, roots: []string{wildcardRoot(".", "/src/m/kernels", listedPackage{ImportPath: "m/kernels/a", Dir: "/src/m/kernels/a"})}}
	for pkg, want := range map[string]bool{"m/one": true, "m/one/sub": false, "m/kernels": true, "m/kernels/gone": true, "m/kernels2": false} {
		assert.Equal(t, want, p.Covers(pkg), pkg)
	}
}
