//go:build linux && cgo

package cli

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/testkit/standin"
)

// A place is a folder in which commands run in the background.
type place struct {
	*testing.T
	folder string
}

func newPlace(t *testing.T) place { return place{t, t.TempDir()} }

// start writes the command's output to NAME.out and NAME.err.
func (p place) start(name string, env []string, args ...string) *exec.Cmd {
	cmd := exec.Command("kernelgate", args...)
	cmd.Env = append(append(environment(standin.Folder(p.T), p.folder), env...), "FAKE_LOG="+filepath.Join(p.folder, name+".log"))
	create := func(suffix string) *os.File {
		f, err := os.Create(filepath.Join(p.folder, name+suffix))
		require.NoError(p, err)
		p.Cleanup(func() { f.Close() })
		return f
	}
	cmd.Stdout, cmd.Stderr = create(".out"), create(".err")
	require.NoError(p, cmd.Start())
	p.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd
}

func (p place) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(p.folder, name))
	return string(text)
}

// await returns the last group of a pattern, once a file matches it.
func (p place) await(name, pattern string) string {
	re := regexp.MustCompile(pattern)
	require.Eventually(p, func() bool { return re.MatchString(p.read(name)) }, time.Minute, 5*time.Millisecond, "%s in %s", pattern, name)
	match := re.FindStringSubmatch(p.read(name))
	return match[len(match)-1]
}

func exitCode(cmd *exec.Cmd) int {
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode()
}

func alive(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestASignalLeavesNoWorkerAndTheOldBaseline(t *testing.T) {
	slow(t)
	codes := map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143, syscall.SIGKILL: -1}
	if !signal.Ignored(syscall.SIGHUP) { // under nohup the command ignores it too
		codes[syscall.SIGHUP] = 129
	}
	for signal, code := range codes {
		t.Run(signal.String(), func(t *testing.T) {
			p := newPlace(t)
			require.Zero(t, exitCode(p.start("first", nil, "record", "--class", "c", "--rounds", "1")))
			before := p.read("baselines/c/fake.csv")
			require.NotEmpty(t, before)

			cmd := p.start("second", []string{"FAKE=2=hang-later"}, "record", "--class", "c")
			worker := p.await("second.log", `(?s)n=2 .*n=2 pid=(\d+)\n`)
			require.NoError(t, cmd.Process.Signal(signal))
			assert.Equal(t, code, exitCode(cmd))
			assert.Eventually(t, func() bool { return !alive(worker) }, time.Minute, 5*time.Millisecond)
			assert.Equal(t, before, p.read("baselines/c/fake.csv"))
			assert.Zero(t, exitCode(p.start("third", nil, "run", "--rounds", "1")), "the lock ended with the run")
		})
	}
}

func TestAnInterruptedRunKeepsItsFinishedRounds(t *testing.T) {
	p := newPlace(t)
	cmd := p.start("run", []string{"FAKE=2=hang-later"}, "run")
	p.await("run.log", `(?s)n=2 .*n=2 `)
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	assert.Equal(t, 130, exitCode(cmd))
	assert.Regexp(t, `(?m)^BenchmarkFake/n=2\t.* ns/op`, p.read("run.out"))
	assert.True(t, strings.HasSuffix(p.read("run.out"), "\n"))
}

func TestTwoRunsNeverShareADevice(t *testing.T) {
	p := newPlace(t)
	on := func(gpu int, faults string) []string {
		return []string{"KERNELGATE_STANDIN=devices=2", fmt.Sprint("KERNELGATE_DEVICE=", gpu), "FAKE=" + faults}
	}
	holder := p.start("holder", on(0, "1=hang"), "run")
	p.await("holder.log", "n=1 ")

	assert.Zero(t, exitCode(p.start("other", on(1, ""), "run", "--rounds", "1")), "another GPU is free")
	assert.NotContains(t, p.read("other.err"), "waiting")

	same := p.start("same", on(0, ""), "run", "--rounds", "1")
	pair := p.start("pair", on(1, "1=pair"), "run", "--rounds", "1")
	for _, name := range []string{"same", "pair"} {
		p.await(name+".err", "waiting for another run")
		assert.Empty(t, p.read(name+".log"), "it has measured nothing")
	}
	require.NoError(t, holder.Process.Signal(os.Interrupt))
	assert.Zero(t, exitCode(same))
	assert.Zero(t, exitCode(pair))
}

func TestEachSampleHasAProcessOfItsOwnInShuffledOrder(t *testing.T) {
	p := newPlace(t)
	require.Zero(t, exitCode(p.start("run", nil, "run", "--suite", "full", "--rounds", "20")))
	orders := map[string]string{}
	for _, visit := range regexp.MustCompile(`n=(\d) pid=(\d+)`).FindAllStringSubmatch(p.read("run.log"), -1) {
		orders[visit[2]] += visit[1]
	}
	assert.Len(t, orders, 20)
	distinct := map[string]bool{}
	for _, order := range orders {
		assert.ElementsMatch(t, []byte("123"), []byte(order))
		distinct[order] = true
	}
	assert.Greater(t, len(distinct), 1)
}

func TestAFullDiskLeavesTheOldBaseline(t *testing.T) {
	p := newPlace(t)
	require.Zero(t, exitCode(p.start("first", nil, "record", "--class", "c", "--rounds", "1")))
	before := []string{p.read("baselines/c/fake.csv"), p.read("baselines/c/environment.csv")}
	results := filepath.Join(p.folder, "results.txt")
	require.NoError(t, os.WriteFile(results, []byte(strings.Repeat("BenchmarkFake/n=9 1 123456 ns/op\n", 2000)), 0o600))

	// The limit on a file's size lets the small files through, and stops fake.csv.
	cmd := exec.Command("sh", "-c", `ulimit -f 8; exec kernelgate record --class c --from "$0"`, results)
	cmd.Env = append(environment("", p.folder), "PATH="+os.Getenv("PATH"))
	output, err := cmd.CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "fake.csv")
	assert.Contains(t, string(output), "the baseline is unchanged")
	assert.Equal(t, before, []string{p.read("baselines/c/fake.csv"), p.read("baselines/c/environment.csv")})
	entries, err := os.ReadDir(filepath.Join(p.folder, "baselines/c"))
	require.NoError(t, err)
	assert.Len(t, entries, 2)
}

func TestWatchPassesSignalsOn(t *testing.T) {
	signals := []syscall.Signal{syscall.SIGTERM, syscall.SIGUSR1}
	if !signal.Ignored(syscall.SIGHUP) { // under nohup the command ignores it too
		signals = append(signals, syscall.SIGHUP)
	}
	for _, signal := range signals {
		p := newPlace(t)
		script := fmt.Sprintf("trap 'exit 9' %d; echo ready; while :; do sleep 0.01; done", signal)
		cmd := p.start("watch", []string{"PATH=" + os.Getenv("PATH")}, "watch", "--", "sh", "-c", script)
		p.await("watch.out", "ready")
		require.NoError(t, cmd.Process.Signal(signal))
		assert.Equal(t, 9, exitCode(cmd), signal)
		assert.Contains(t, p.read("watch.out"), "node,gpu,samples,")
	}
}
