//go:build linux && cgo

package ci

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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

// A block of Go that names a file after its language is a quotation from that file.
func TestTheManualOpensWithTheShortExample(t *testing.T) {
	manual := read(t, "../docs/kernels.md")
	quotes := regexp.MustCompile("(?s)```go (\\S+)\n(.*?)```").FindAllStringSubmatch(manual, -1)
	require.NotEmpty(t, quotes)
	for _, quote := range quotes {
		assert.Contains(t, read(t, "../"+quote[1]), quote[2])
	}
	first := quotes[0]
	assert.Equal(t, strings.Index(manual, "```"), strings.Index(manual, first[0]))
	assert.Regexp(t, `(?s)perf\.Family\{.*\.Prepare\(.*\.Check\(`, first[2])
	lines := regexp.MustCompile(`.+`).FindAllString(first[2], -1)
	assert.LessOrEqual(t, len(lines), 15)
}

func TestTheExampleGatesItsOwnKernels(t *testing.T) {
	skipIfShort(t)
	root, err := filepath.Abs("..")
	require.NoError(t, err)
	t.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -ldflags=-s") // links faster
	folder := t.TempDir()
	kernelgate := filepath.Join(folder, "kernelgate")
	unchanged := filepath.Join(folder, "unchanged")
	slowed := filepath.Join(folder, "slowed")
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

	stale := filepath.Join(folder, "stale")
	require.NoError(t, os.CopyFS(stale, os.DirFS(unchanged)))
	edit(t, filepath.Join(stale, "scale.ptx"), "mul.f32", "add.f32")
	record := exec.Command(kernelgate, "record", ".")
	record.Dir = stale
	output, _ := record.CombinedOutput()
	assert.Equal(t, 2, record.ProcessState.ExitCode())
	assert.Contains(t, string(output), "scale.ptx is stale")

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

func TestWhatRunsIsWhatWasWritten(t *testing.T) {
	skipIfShort(t)
	root, err := filepath.Abs("..")
	require.NoError(t, err)
	module := t.TempDir()
	require.NoError(t, os.CopyFS(module, os.DirFS("example")))
	t.Chdir(module)
	edit(t, "go.mod", "=> ../..", `=> "`+root+`"`)
	edit(t, "scale.go", ", Precision: device.Float32", "")
	require.NoError(t, os.Mkdir("include", 0o700))
	require.NoError(t, os.WriteFile("include/sign.h", []byte("#define SIGN 1\n"), 0o600))
	edit(t, "scale.c", "\n\n", "\n#include \"include/sign.h\"\n")
	edit(t, "scale.c", "= s.a", "= SIGN * s.a")
	t.Setenv("KERNELGATE_LOCK_DIR", module)
	t.Setenv("KERNELGATE_BACKEND", device.CPU)
	t.Setenv("KERNELGATE_GATE", "off")
	goTest := func(args ...string) (string, error) {
		output, err := exec.Command("go", append([]string{"test", "-vet=off", "-ldflags=-s"}, args...)...).CombinedOutput()
		return string(output), err
	}
	bench := []string{"-run=^$", "-bench=Scale/n=1024"}

	output, err := goTest(bench...)
	require.NoError(t, err, output)
	edit(t, "include/sign.h", "1", "-1")
	output, err = goTest(bench...)
	require.Error(t, err, "Go's build cache has the kernel from before the edit")
	assert.Contains(t, output, "wrong result")

	edit(t, "scale.cu", "a * x[i]", "x[i] * a")
	output, err = goTest(append(bench, "-run=TestScale/stand-in$")...)
	require.Error(t, err)
	assert.Regexp(t, `FAIL: TestScale/stand-in .*\n.*scale.ptx is stale`, output)
	output, err = goTest(bench...)
	require.Error(t, err)
	assert.Regexp(t, `FAIL: BenchmarkScale\n.*scale.ptx is stale`, output)
}
