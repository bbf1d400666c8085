package report_test

import (
	"bufio"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/report"
)

func TestColourIsForATerminalThatWantsIt(t *testing.T) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	defer screen.Close()
	require.NoError(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_WRONLY|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	defer terminal.Close()

	r := &gate.Report{Verdict: gate.Pass}
	lines := bufio.NewScanner(screen)
	for _, c := range []struct{ term, noColour, want string }{{"dumb", "", "PASS"}, {"xterm", "1", "PASS"}, {"xterm", "", "\x1b[1;32mPASS\x1b[0m"}} {
		t.Setenv("TERM", c.term)
		t.Setenv("NO_COLOR", c.noColour)
		require.NoError(t, report.Text(terminal, r))
		require.True(t, lines.Scan())
		assert.Equal(t, c.want, lines.Text())
	}
	assert.Equal(t, "PASS\n", write(t, report.Of(r), "text"))
}
