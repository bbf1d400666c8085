package runner

import (
	"bufio"
	"bytes"
	"errors"
	"strings"
	"unicode"

	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

// A worker may print anything, and any amount of it. These limit what the run keeps.
const (
	keptBytes   = 500  // of a line
	keptLines   = 200  // for each request
	echoedLines = 1000 // in a run; after these, only failed cases' output is logged
)

// readLine reads one line in bounded memory. A reply is always returned whole. Of long text
// that is not a reply it drops the middle, but keeps enough of the end to find a marker
// that two reads have cut in half.
func readLine(r *bufio.Reader) (string, error) {
	var line []byte
	isReply := false
	for {
		part, err := r.ReadSlice('\n')
		line = append(line, part...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return string(line), err
		}
		isReply = isReply || bytes.Contains(line, []byte(protocol.Marker))
		if !isReply {
			end := line[len(line)-len(protocol.Marker):]
			line = append(line[:keptBytes], end...)
		}
	}
}

// printable replaces the characters that a terminal would act on, or that would make a file
// of results look binary.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		isControl := unicode.IsControl(r) && r != '\n' && r != '\t'
		if isControl || r == unicode.ReplacementChar {
			return '?'
		}
		return r
	}, text)
}

// A transcript is the part of a worker's output that is worth showing: its first lines, the
// start of a crash report, and its last line.
type transcript struct {
	lines []string
	crash string // the first line of the crash report, if there is one
}

func (t *transcript) add(line string) {
	line = strings.TrimSpace(line)
	if line == "" {
		return
	}
	line = line[:min(len(line), keptBytes)]
	line = strings.Clone(printable(line)) // a copy, so that the rest of a long line can be freed

	// In a full transcript the new line replaces the last one.
	keep := keptLines - 1
	if t.crash == "" && process.BeginsCrashReport(line) {
		t.crash = line
		keep = keptLines / 2 // leave room for the report
	}
	t.lines = t.lines[:min(len(t.lines), keep)]
	t.lines = append(t.lines, line)
}

// cause is the line that best explains the worker's end, or empty.
func (t *transcript) cause() string {
	if t.crash != "" {
		return t.crash
	}
	for _, line := range t.lines {
		if strings.Contains(line, "ERROR: ") {
			return line
		}
	}
	if len(t.lines) == 0 {
		return ""
	}
	return t.lines[len(t.lines)-1]
}

// echo logs what a session has printed, if a request failed or if Echo is set. It logs each
// distinct line only once, because the workers of every round print the same.
func (r *Runner) echo(s session, failed bool) { r.echoLines(s.takeOutput(), failed) }

func (r *Runner) echoLines(lines []string, failed bool) {
	for _, line := range lines {
		line = printable(line[:min(len(line), keptBytes)])
		wanted := failed || (r.Echo && len(r.echoed) < echoedLines)
		if !wanted || r.echoed[line] {
			continue
		}
		r.echoed[line] = true
		r.Log.Printf("  | %s", line)
		if len(r.echoed) == echoedLines {
			r.Log.Printf("from here on, only the output of failed cases is shown")
		}
	}
}
