//go:build linux && cgo

package cudadevice

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
)

// assemble has NVIDIA's tools make a cubin of everyday.ptx for sm_90, and a fatbin that has
// that one and one for sm_80.
func assemble(t *testing.T) (cubin, fatbin string) {
	tools := os.Getenv("KERNELGATE_TOOLS")
	if tools == "" {
		t.Skip(`this needs NVIDIA's tools: eval "$(ci/install-tools.sh)"`)
	}
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "everyday.ptx"), []byte(everyday), 0o600))
	for _, command := range [][]string{
		{"ptxas", "-O0", "-arch=sm_80", "-o", "80.cubin", "everyday.ptx"},
		{"ptxas", "-O0", "-arch=sm_90", "-o", "90.cubin", "everyday.ptx"},
		{"fatbinary", "--create=both.fatbin", "--image3=kind=elf,sm=80,file=80.cubin", "--image3=kind=elf,sm=90,file=90.cubin"},
	} {
		cmd := exec.Command(filepath.Join(tools, "cuda/bin", command[0]), command[1:]...)
		cmd.Dir = folder
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	read := func(name string) string {
		contents, err := os.ReadFile(filepath.Join(folder, name))
		require.NoError(t, err)
		return string(contents)
	}
	return read("90.cubin"), read("both.fatbin")
}

func TestCubinsAndFatbins(t *testing.T) {
	cubin, fatbin := assemble(t)
	launch := func(d *Device, module, name string, args ...any) error {
		return runOnce(d, cuda.Launch{Module: module, Name: name, Grid: cuda.Dim3{1}, Block: cuda.Dim3{1, 2}, Args: args})
	}
	works := func(t *testing.T, d *Device, module string) {
		out := device.NewArray(d, []int32{-1, -1})
		require.NoError(t, launch(d, module, "coordinates", out))
		require.NoError(t, out.Check([]int32{0, 10}, 0, 0))
	}

	for format, module := range map[string]string{"cubin": cubin, "fatbin": fatbin} {
		t.Run(format, func(t *testing.T) {
			d := standIn(t, "")
			works(t, d, module)
			var b device.Buffer
			assert.ErrorContains(t, launch(d, module, "half_barrier"), "the module has no such kernel")
			assert.ErrorContains(t, launch(d, module, "tally", b), "mangled name")
			assert.ErrorContains(t, launch(d, module, "mirror", b), "1 arguments for 2 parameters")
			assert.ErrorContains(t, launch(d, module, "mirror", b, int64(1)), "argument 2 is a int64, and the kernel takes 4 bytes")
			assert.ErrorContains(t, launch(d, module, "mirror", b, 1), "argument 2 is a int, which is not among")
			for _, length := range []int{4, 20, 64, len(module) - 1} {
				assert.ErrorContains(t, launch(d, module[:length], "split_warp"), "cut short")
			}
		})
	}
	t.Run("another GPU", func(t *testing.T) {
		d := standIn(t, "capability=86")
		works(t, d, fatbin)
		assert.Regexp(t, `a cubin on sm_86: .*NO_BINARY_FOR_GPU.*-gencode`, launch(d, cubin, "split_warp"))
	})
	t.Run("a driver that does not list parameters", func(t *testing.T) {
		d := standIn(t, "version=12020")
		require.Nil(t, d.link.recent.cuFuncGetParamInfo)
		works(t, d, cubin)
	})
}

func TestCodeForTheHostIsNoCubin(t *testing.T) {
	_, err := formatOf("\x7fELF" + string(make([]byte, 60)))
	require.ErrorContains(t, err, "code for a host")
}
