//go:build linux && cgo

package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/testkit/standin"
)

func TestWhatAWorkerStartedEndsWithIt(t *testing.T) {
	p := newPlace(t)
	assert.Equal(t, exitFailed, exitCode(p.start("run", []string{"FAKE=1=orphan"}, "run", "--rounds", "1")))
	orphan := p.await("run.log.orphan", `\d+`)
	assert.Eventually(t, func() bool { return !alive(orphan) }, time.Minute, 5*time.Millisecond)
}

func TestAClosedPipeHidesNoVerdictAndLeavesNothing(t *testing.T) {
	slow(t)
	p := newPlace(t)
	p.succeed("kernelgate record --rounds 8 --bench Fake/n=1; mkfifo pipe")
	for _, c := range []struct {
		command, output string
		code            int
	}{
		{"FAKE=1=slow kernelgate check --save red.txt >&4 2>&4", "", exitFailed},
		{"FAKE=1=wrong kernelgate run >&4", "broken pipe", exitFailed},
		{"kernelgate run --rounds 1000 >&4", "broken pipe", exitUsage},
		{"kernelgate ab --new-env FAKE=1=wrong >&4 2>&4", "", exitFailed},
		{"kernelgate compare baselines red.txt >&4", "broken pipe", exitFailed},
		{"kernelgate compare red.txt red.txt >/dev/full", "no space left", exitUsage},
		{"kernelgate convert red.txt >&4", "broken pipe", exitUsage},
		{"kernelgate record --class c --rounds 1 2>&4", "", 0},
	} {
		output, code := p.shell("export FAKE_LOG=$PWD/log; exec 3<>pipe 4>pipe 3<&-; " + c.command + " --bench Fake/n=1")
		assert.Equal(t, c.code, code, c.command)
		assert.Contains(t, output, c.output, c.command)
		assert.Len(t, p.tree("tmp"), 1, c.command)
	}
	assert.FileExists(t, p.path("baselines/c/fake.csv"))
	for line := range strings.Lines(p.read("log")) {
		_, worker, _ := strings.Cut(strings.TrimSpace(line), "pid=")
		assert.False(t, alive(worker), worker)
	}
}

func TestAFloodOfOutputIsNotKept(t *testing.T) {
	slow(t)
	peak := func(fault string) int64 {
		cmd := newPlace(t).start("run", []string{"FAKE=1=" + fault}, "run", "--rounds", "1", "--bench", "Fake/n=1")
		require.Zero(t, exitCode(cmd))
		return cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
	}
	assert.Less(t, peak("flood")-peak("none"), int64(128<<20))
}

// The run is this process, so that its goroutines can be counted.
func TestAThousandCasesLeakNothing(t *testing.T) {
	slow(t)
	p := newPlace(t)
	for _, variable := range append(environment(standin.Folder(t), p.folder), "FAKE_CENSUS="+p.path("census"), "KERNELGATE_STANDIN=", "KERNELGATE_DEVICE=") {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	measure := func(cases, code int) {
		var names []string
		for n := range cases {
			names = append(names, fmt.Sprint("Fake/n=", 100+n))
		}
		require.Equal(t, code, run(t.Context(), []string{"record", "--rounds", "1", "--case", strings.Join(names, ",")}, nil, io.Discard, io.Discard))
	}
	count := func(pattern string) int {
		paths, _ := filepath.Glob(pattern)
		return len(paths)
	}
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // or finalizers would close what was left open
	measure(1, 0)
	descriptors, threads, goroutines := count("/proc/self/fd/*"), count("/proc/self/task/*"), runtime.NumGoroutine()

	require.NoError(t, os.Remove(p.path("census")))
	measure(1000, 0)
	rows := strings.Split(strings.TrimSpace(p.read("census")), "\n")
	copies := len(rows) / 1000 // of each case, which are set up one after another
	require.Equal(t, 1000*copies, len(rows))
	early, late := strings.Fields(rows[10*copies]), strings.Fields(rows[999*copies])
	for i, c := range []struct {
		name  string
		slack float64 // Go's runtime takes threads and memory as it sees fit
	}{{"process", 0}, {"descriptors", 0}, {"threads", 50}, {"goroutines", 2}, {"mappings", 250}, {"free bytes", 0}} {
		was, _ := strconv.ParseFloat(early[i], 64)
		is, _ := strconv.ParseFloat(late[i], 64)
		assert.Positive(t, was, c.name)
		assert.InDelta(t, was, is, c.slack, "the worker's %s", c.name)
	}

	// Each of these costs a worker.
	var faults []string
	for n := range 60 {
		faults = append(faults, fmt.Sprintf("%d=%s", 100+n, []string{"wrong", "killed", "exit"}[n%3]))
	}
	t.Setenv("FAKE", strings.Join(faults, " "))
	measure(len(faults), exitFailed)
	assert.LessOrEqual(t, count("/proc/self/fd/*"), descriptors)
	assert.Less(t, count("/proc/self/task/*"), threads+len(faults)/3)
	assert.Eventually(t, func() bool { return runtime.NumGoroutine() <= goroutines+2 }, time.Minute, 5*time.Millisecond) // its own two
	for line := range strings.Lines(p.read("census")) {
		assert.NoDirExists(t, "/proc/"+strings.Fields(line)[0], "not even a zombie")
	}
}
