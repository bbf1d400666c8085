package report

import (
	"io"
	"os"
	"runtime"

	"golang.org/x/term"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/run/launcher"
)

// colourCodes are ANSI codes: 31 is red, 32 green, 33 yellow, and 1 bold.
var colourCodes = map[gate.Verdict]string{
	gate.Regression: "1;31",
	gate.Incomplete: "1;33",
	gate.Pass:       "1;32",
	gate.Failed:     "31",
	gate.Slower:     "31",
	gate.Missing:    "33",
	gate.Waived:     "33",
	gate.Faster:     "32",
}

// takesColour reports whether w is a terminal that can show colour, and whose user wants it.
func takesColour(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return false
	}
	if launcher.Present() { // mpirun gives its ranks a terminal, even if their output goes to a file
		return false
	}
	if runtime.GOOS == "windows" && os.Getenv("WT_SESSION") == "" { // the old console prints the codes
		return false
	}
	return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
