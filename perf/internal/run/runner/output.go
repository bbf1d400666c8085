package runner

import (
	"bufio"
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
)

// A worker may print anything, and any amount of it.
const (
	keptBytes   = 500  // of a line
	keptLines   = 200  // for each request
	echoedLines = 1000 // in a run, but for those of failed cases
)

// readLine returns a reply whole, and of a long line before it only the two ends.
func readLine(r *bufio.Reader) (string, error) {
	var line []byte
	for isReply := false; ; {
		part, err := r.ReadSlice('\n')
		if line = append(line, part...); !errors.Is(err, bufio.ErrBufferFull) {
			return string(line), err
		}
		if isReply = isReply || bytes.Contains(line, []byte(protocol.Marker)); !isReply {
			line = append(line[:keptBytes], line[len(line)-len(protocol.Marker):]...)
		}
	}
}

// printable replaces what a terminal would act on, or would make results a binary file.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == unicode.ReplacementChar || unicode.IsControl(r) && r != '\n' && r != '\t' {
			return '?'
		}
		return r
	}, text)
}

// A transcript has a worker's first lines, the start of a crash's report, and its last line.
type transcript struct {
	lines []string
	crash string // the line with which that report begins
}

func (t *transcript) add(line string) {
	if line = strings.TrimSpace(line); line == "" {
		return
	}
	line = strings.Clone(printable(line[:min(len(line), keptBytes)]))
	room := keptLines - 1
	if t.crash == "" && (strings.HasPrefix(line, "SIG") || strings.Contains(line, "panic: ") || strings.Contains(line, "fatal error: ")) {
		t.crash, room = line, keptLines/2
	}
	t.lines = append(t.lines[:min(len(t.lines), room)], line)
}

// cause is the line that best explains the worker's end, or empty.
func (t *transcript) cause() string {
	if t.crash != "" || len(t.lines) == 0 {
		return t.crash
	}
	if i := slices.IndexFunc(t.lines, func(line string) bool { return strings.Contains(line, "ERROR: ") }); i >= 0 {
		return t.lines[i]
	}
	return t.lines[len(t.lines)-1]
}

// echo logs each distinct line once: every round's worker prints the same.
func (r *Runner) echo(w staff, failed bool) {
	for _, line := range w.printed() {
		if r.echoed[line] || !failed && (!r.Echo || len(r.echoed) >= echoedLines) {
			continue
		}
		r.echoed[line] = true
		if r.Log.Printf("  | %s", line); len(r.echoed) == echoedLines {
			r.Log.Printf("from here on, only the output of failed cases is shown")
		}
	}
}
