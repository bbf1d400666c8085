//go:build linux && cgo

package perftest_test

import (
	"os"
	"os/exec"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/perftest"
)

var gpuOnly = perf.Case{Name: "gpu-only", Setup: perf.OnGPU(func(gpu cuda.Device) (perf.Kernel, error) {
	want := device.Values[float32](3, 1)
	src, err := device.NewArray(gpu, want).Buffer()
	if err != nil {
		return perf.Kernel{}, err
	}
	out := device.NewArray(gpu, make([]float32, 3))
	dst, err := out.Buffer()
	launch := func() error { return gpu.Copy(dst, src) }
	verify := func() error { return out.Check(want, 0, 0) }
	return perf.Kernel{Launch: launch, Verify: verify}, err
})}

var hostOnly = perf.Case{Name: "host", Setup: perf.OnGPU(func(gpu cuda.Device) (perf.Kernel, error) {
	return perf.Kernel{}, gpu.RunHost(func(unsafe.Pointer) error { return assert.AnError })
})}

// The skips are seen in a process of their own, so that this run has none.
func TestACaseThatNeedsAGPUIsSkippedWithTheReason(t *testing.T) {
	const variable = "PERFTEST_SKIPS"
	if os.Getenv(variable) != "" {
		for name, cases := range map[string][]perf.Case{"alone": {gpuOnly}, "mixed": {gpuOnly, store(42)}, "host": {hostOnly}} {
			t.Run(name, func(t *testing.T) {
				perftest.Each(t, func(t *testing.T, d device.Device) {
					for _, c := range cases {
						require.NoError(t, perftest.Conform(d, c))
					}
				})
			})
		}
		return
	}
	t.Run("in Each", func(t *testing.T) {
		if _, err := exec.LookPath("g++"); err != nil {
			t.Skip("the stand-in driver needs g++")
		}
		cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^TestACaseThatNeedsAGPU//^(portable-on-1|stand-in)$")
		cmd.Env = append(os.Environ(), variable+"=1")
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
		for _, want := range []string{
			`SKIP: \w+/alone/portable-on-1`,
			`PASS: \w+/alone/stand-in`,
			`PASS: \w+/mixed/portable-on-1`,
			`SKIP: \w+/host/stand-in`,
			`gpu-only: .* needs an NVIDIA GPU, and the backend is cpu`,
			`host: .* needs an NVIDIA GPU, as the stand-in was given no source`,
		} {
			assert.Regexp(t, want, string(output))
		}
	})
	require.ErrorIs(t, perftest.Conform(perftest.CPU(t, 1), gpuOnly), device.ErrUnsupported, "nothing else would run the case")
}
