//go:build linux

package process

import (
	"bufio"
	"context"
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func shell(script string) Program { return Program{Path: "sh", Args: []string{"-c", script}} }

func assertEnds(t *testing.T, line string) {
	t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(line))
	require.NoError(t, err)
	assert.Eventually(t, func() bool { return liveProcesses()[pid] == lineage{} }, 10*time.Second, 10*time.Millisecond)
}

func TestAnInterruptEndsEveryProcessBelowAProgram(t *testing.T) {
	// One child stays in the process group, one has a group of its own, and one a session.
	const script = `
		trap 'echo cleaned up; exit' TERM
		sleep 600 & echo $!
		timeout 600 sh -c 'echo $$; exec sleep 600' &
		setsid sh -c 'echo $$; exec sleep 600' &
		wait`
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	output, sink := io.Pipe()
	go func() {
		_, err := RunOnce(ctx, shell(script), sink, io.Discard)
		sink.CloseWithError(err)
	}()

	var lines []string
	scanner := bufio.NewScanner(output)
	for scanner.Scan() {
		lines = append(lines, scanner.Text())
		if len(lines) == 3 {
			interrupt()
		}
	}
	require.ErrorIs(t, scanner.Err(), context.Canceled)
	require.Len(t, lines, 4)
	assert.Equal(t, "cleaned up", lines[3], "a wrapper gets the chance to end its work elsewhere")
	for _, child := range lines[:3] {
		assertEnds(t, child)
	}
}

func TestWhatAProgramLeavesRunningIsEnded(t *testing.T) {
	var output strings.Builder
	exit, err := RunOnce(t.Context(), shell("timeout 600 sleep 600 & echo $!; sleep 0.1; exit 3"), &output, io.Discard)
	require.NoError(t, err)
	assert.EqualError(t, exit.Status, "exit status 3")
	assertEnds(t, output.String())
}
