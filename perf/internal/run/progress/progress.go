// Package progress tells a person what a run is doing: a bar on a terminal, and
// plain lines anywhere else.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/kernelgate/kernelgate/perf/internal/text/escape"
)

// lineInterval is how often a log that is not a terminal gets a line of progress.
const lineInterval = 10 * time.Second

// A Log serves one goroutine. It ignores write errors, because a run can go on without showing its progress.
type Log struct {
	w        io.Writer
	indent   string
	terminal bool
	now      func() time.Time

	// These describe the current stage.
	bar         *progressbar.ProgressBar // nil unless w is a terminal
	done, steps int
	began       time.Time
	lastLine    time.Time // when progress was last logged as a line
}

// New returns a Log that starts each line with indent.
func New(w io.Writer, indent string) *Log {
	return &Log{w: w, indent: indent, terminal: canDrawBar(w), now: time.Now}
}

func canDrawBar(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// Clear makes room on the terminal for other output. The next Step redraws the bar.
func (l *Log) Clear() {
	if l.bar != nil {
		_ = l.bar.Clear()
	}
}

// Printf writes whole lines. They may quote users' files, so it escapes anything that could
// steer a terminal or a CI runner.
func (l *Log) Printf(format string, args ...any) {
	l.Clear()
	text := escape.Log(fmt.Sprintf(format, args...))
	for line := range strings.Lines(text) {
		_, _ = fmt.Fprintln(l.w, strings.TrimRight(l.indent+line, " \n"))
	}
}

// Begin announces a stage of so many steps.
func (l *Log) Begin(steps int, format string, args ...any) {
	l.Printf(format, args...)
	l.done = 0
	l.steps = steps
	l.began = l.now()
	l.lastLine = l.began
	if l.terminal {
		l.bar = progressbar.NewOptions(steps,
			progressbar.OptionSetWriter(l.w),
			progressbar.OptionSetWidth(30),
			progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetElapsedTime(false),
			progressbar.OptionThrottle(200*time.Millisecond),
			progressbar.OptionShowDescriptionAtLineEnd(),
			progressbar.OptionClearOnFinish(),
		)
	}
}

// Step counts n steps as done. The bar is drawn only here, between cases, so
// that it takes no time from a measurement.
func (l *Log) Step(n int) {
	l.done += n
	if n == 0 || l.done >= l.steps {
		return
	}
	now := l.now()
	perStep := now.Sub(l.began) / time.Duration(l.done)
	left := (perStep * time.Duration(l.steps-l.done)).Round(time.Second)
	if l.bar != nil {
		l.bar.Describe(fmt.Sprintf("about %v left", left))
		_ = l.bar.Set(l.done)
	} else if now.Sub(l.lastLine) >= lineInterval {
		l.lastLine = now
		l.Printf("%d%% done, about %v left", 100*l.done/l.steps, left)
	}
}

// End removes the bar.
func (l *Log) End() {
	if l.bar != nil {
		_ = l.bar.Finish()
		l.bar = nil
	}
}
