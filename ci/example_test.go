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

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/perftest"
)

func edit(t *testing.T, path, old, replacement string) {
	t.Helper()
	text := read(t, path)
	require.Contains(t, text, old)
	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(text, old, replacement, 1)), 0o600))
}

// The README shows such a verdict.
var wordsOfTheReadme = []string{
	`verdict +change +95% interval +catches +machine +baseline +now +rate `,
	`the code got slower\n +\$ kernelgate check `,
	`Note: turns with the build that recorded the baseline judged \d+ of the cases`,
}

func TestTheExampleGatesItsOwnKernels(t *testing.T) {
	root, err := filepath.Abs("..")
	require.NoError(t, err)
	t.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -ldflags=-s") // links faster
	folder := t.TempDir()
	kernelgate, unchanged, slowed := filepath.Join(folder, "kernelgate"), filepath.Join(folder, "unchanged"), filepath.Join(folder, "slowed")
	run(t, "go", "build", "-o", kernelgate, "./kernelgate")
	for _, module := range []string{unchanged, slowed} {
		require.NoError(t, os.CopyFS(module, os.DirFS("example")))
		edit(t, filepath.Join(module, "go.mod"), "=> ../..", `=> "`+root+`"`)
		// No verdict uses the roofline, and its ceilings would take most of the time.
		edit(t, filepath.Join(module, "scale.go"), ", Precision: device.Float32", "")
	}
	// The stand-in's clock counts the threads launched, whatever they do.
	edit(t, filepath.Join(slowed, "scale.go"), "Blocks: (n", "Blocks: 2 * (n")
	edit(t, filepath.Join(slowed, "scale.c"), "  for (", "  for (volatile int again = 0; again < 200; again++) for (")

	t.Setenv("KERNELGATE_LOCK_DIR", folder)
	t.Setenv("KERNELGATE_BASELINES", filepath.Join(folder, "baselines"))
	t.Setenv("KERNELGATE_CACHE", filepath.Join(folder, "cache"))
	t.Setenv("KERNELGATE_PAUSE", "0")
	gate := func(t *testing.T, backend, margin string) {
		command := func(module, line string, code int) string {
			cmd := exec.Command(kernelgate, append(strings.Fields(line), "--backend", backend, "--threads=1", "--bench=Scale/n=1024", ".")...)
			cmd.Dir = module
			output, _ := cmd.CombinedOutput()
			require.Equal(t, code, cmd.ProcessState.ExitCode(), "%s", output)
			return string(output)
		}
		command(unchanged, "record --rounds 10", 0)
		assert.Regexp(t, `PASS  1 case: 1 (same|noisy)`, command(unchanged, "check --margin "+margin, 0))
		red := command(slowed, "check --margin "+margin, 1)
		assert.Contains(t, red, "REGRESSION  1 case: 1 slower")
		for _, words := range wordsOfTheReadme {
			assert.Regexp(t, words, red)
			assert.Regexp(t, words, read(t, "../README.md"))
		}
	}
	// No neighbour makes a kernel 5 times slower, or hides 200 times.
	t.Run("cpu", func(t *testing.T) { gate(t, device.CPU, "400%") })
	perftest.Each(t, func(t *testing.T, _ device.Device) {
		if strings.HasSuffix(t.Name(), "/stand-in") {
			gate(t, device.CUDA, "2%")
		}
	}, "example/scale.cu")
}
