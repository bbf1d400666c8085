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

// A plain log gets a line this often.
const interval = 10 * time.Second

// A Log serves one goroutine. It ignores write errors: progress is a courtesy.
type Log struct {
	w        io.Writer
	indent   string
	terminal bool
	now      func() time.Time

	bar         *progressbar.ProgressBar
	done, steps int
	began, told time.Time
}

// New returns a Log that starts each line with indent.
func New(w io.Writer, indent string) *Log {
	f, ok := w.(*os.File)
	return &Log{w: w, indent: indent, now: time.Now, terminal: ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"}
}

// Clear makes room on the terminal for other output. The next Step redraws the bar.
func (l *Log) Clear() {
	if l.bar != nil {
		_ = l.bar.Clear()
	}
}

// Printf writes whole lines. They may quote users' files, so none can steer a terminal or a CI runner.
func (l *Log) Printf(format string, args ...any) {
	l.Clear()
	for line := range strings.Lines(escape.Log(fmt.Sprintf(format, args...))) {
		_, _ = fmt.Fprintln(l.w, strings.TrimRight(l.indent+line, " \n"))
	}
}

// Begin announces a stage of so many steps.
func (l *Log) Begin(steps int, format string, args ...any) {
	l.Printf(format, args...)
	l.done, l.steps, l.began, l.told = 0, steps, l.now(), l.now()
	if l.terminal {
		l.bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(l.w), progressbar.OptionSetWidth(30),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionThrottle(200*time.Millisecond), progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionClearOnFinish())
	}
}

// Step counts n steps as done. The bar is drawn only here, between cases, so
// that it takes no time from a measurement.
func (l *Log) Step(n int) {
	if l.done += n; n == 0 || l.done >= l.steps {
		return
	}
	now := l.now()
	left := (now.Sub(l.began) / time.Duration(l.done) * time.Duration(l.steps-l.done)).Round(time.Second)
	if l.bar != nil {
		l.bar.Describe(fmt.Sprintf("about %v left", left))
		_ = l.bar.Set(l.done)
	} else if now.Sub(l.told) >= interval {
		l.told = now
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
