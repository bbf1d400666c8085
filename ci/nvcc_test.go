//go:build linux && cgo

package ci

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/perftest"
)

// onStandIn calls test while the stand-in driver, with the softmax example's kernel, is in use.
func onStandIn(t *testing.T, test func(*testing.T, cuda.Device)) {
	perftest.Each(t, func(t *testing.T, d device.Device) {
		if strings.HasSuffix(t.Name(), "/stand-in") {
			test(t, d.(cuda.Device))
		}
	}, "example/softmax/softmax.cuh")
}

// mistakes replaces the example's launch by one that a variable can spoil, so that one build serves.
const mistakes = `const char mistake = *getenv("MISTAKE");
  softmax_rows<<<rows, 256, shared, mistake == 's' ? 0 : stream>>>(y, x, columns);
  if (mistake == 'd') cudaDeviceSynchronize();
  if (mistake == 'w') cudaStreamSynchronize(stream);
  if (mistake == 'm') cudaMemsetAsync(y, 0, 4, stream);
  if (mistake == 'e') softmax_rows<<<rows, 2048, shared, stream>>>(y, x, columns);
  return cudaSuccess;`

func TestTheExampleThatNVCCBuilds(t *testing.T) {
	nvcc := tool(t, "nvcc/bin/nvcc")
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS("example/softmax")))
	program := filepath.Join(folder, "softmax.test")
	run(t, "go", "-C", "example", "test", "-c", "-vet=off", "-ldflags=-s", "-o", program, "./softmax")
	build := func(t *testing.T) {
		// -keep leaves the cubin and the fatbin that go into the library.
		run(t, "make", "-B", "-C", folder, "NVCC="+nvcc, "NVCCFLAGS=-arch=sm_90 -keep")
	}
	t.Setenv("KERNELGATE_LOCK_DIR", folder)
	t.Setenv("KERNELGATE_GATE", "off")
	t.Setenv("KERNELGATE_PAUSE", "0")
	start := func(setting string, args ...string) string {
		cmd := exec.Command(program, args...)
		cmd.Dir = folder
		cmd.Env = append(os.Environ(), setting)
		output, _ := cmd.CombinedOutput()
		return string(output)
	}
	// bench has the loader find the stand-in's runtime, since no test loads it for a worker.
	bench := func(t *testing.T, mistake string) string {
		t.Setenv("LD_LIBRARY_PATH", os.Getenv("KERNELGATE_LIBRARY_PATH"))
		t.Setenv("KERNELGATE_STANDIN", "slow=100")
		return start("MISTAKE="+mistake, "-test.run=^$", "-test.bench=Softmax/rows=4")
	}

	build(t)
	output := start("KERNELGATE_STANDIN=", "-test.v", "-test.run=Softmax/stand-in$")
	assert.Regexp(t, `--- PASS: TestSoftmax/stand-in |host function runs on this machine's`, output)

	onStandIn(t, func(t *testing.T, gpu cuda.Device) {
		for _, file := range []string{"softmax.sm_90.cubin", "softmax.fatbin"} {
			y := device.NewArray(gpu, make([]float32, 4))
			launch, err := gpu.PrepareLaunch(cuda.Launch{
				Module:      read(t, filepath.Join(folder, file)),
				Name:        "_Z12softmax_rowsPfPKfi",
				Grid:        cuda.Dim3{1},
				Block:       cuda.Dim3{64},
				SharedBytes: 16,
				Args:        []any{y, device.NewArray(gpu, []float32{3, 3, 3, 3}), int32(4)},
			})
			require.NoError(t, err, file)
			require.NoError(t, launch(), file)
			require.NoError(t, y.Check([]float32{0.25, 0.25, 0.25, 0.25}, 1e-6, 0), file)
		}

		// The stand-in charges 50 us for a launch, and 2 us for each of its 1024 threads.
		const measured = `columns=1000\S*\s+\d+\s+209[78]\d{5}(\.\d+)? ns/op`
		output := bench(t, "")
		assert.Regexp(t, measured, output)
		assert.Regexp(t, `(?m)^so-libsoftmax: [0-9a-f]{16}$`, output, "a changed library must show in the results")

		const launch = "softmax_rows<<<rows, 256, shared, stream>>>(y, x, columns);\n  return cudaGetLastError();"
		edit(t, filepath.Join(folder, "softmax.cu"), launch, mistakes)
		build(t)
		for mistake, want := range map[string]string{
			"stream": "used the default stream",
			"device": "synchronised the device",
			"error":  "left the error cudaErrorInvalidValue",
			"memset": "wrong result: element 0 is 0",
			"wait":   measured,
		} {
			assert.Regexp(t, want, bench(t, mistake))
		}
	})
}
