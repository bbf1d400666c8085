package result

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/text/escape"
)

// A Writer writes Go benchmark text. It repeats a configuration line only when
// the value changes. After an error it does nothing; see Err.
type Writer struct {
	w          io.Writer
	config     Config // as the lines so far have set it
	last       Config // the last sample's, while it is current
	wroteUnits bool
	declared   map[string]bool    // the further units whose direction has been written
	written    map[*Case]progress // by News
	err        error
}

// A progress is how much of a case has been written.
type progress struct {
	samples int
	ended   bool // its failure or skip
}

// NewWriter returns a Writer that has written nothing yet.
func NewWriter(w io.Writer) *Writer {
	return &Writer{w: w, config: Config{}, declared: map[string]bool{}, written: map[*Case]progress{}}
}

// Err returns the first error of the underlying writer.
func (w *Writer) Err() error { return w.err }

func (w *Writer) printf(format string, args ...any) {
	if w.err == nil {
		_, w.err = fmt.Fprintf(w.w, format, args...)
	}
}

// Configure writes the lines that make config and pkg the current ones.
func (w *Writer) Configure(pkg string, config Config) {
	w.last = nil
	next := Config{}
	for key := range w.config {
		next[key] = "" // which clears a key that config lacks
	}
	maps.Copy(next, config)
	next["pkg"] = pkg
	first := []string{"goos", "goarch", "pkg", CPU} // as go test orders them
	for _, key := range append(first, slices.Sorted(maps.Keys(next))...) {
		if value := OneLine(next[key]); value != w.config[key] {
			w.printf("%s\n", strings.TrimSpace(key+": "+value))
			w.config[key] = value
		}
	}
	if !w.wroteUnits {
		w.wroteUnits = true
		for _, unit := range slices.Sorted(maps.Keys(Directions)) {
			w.printf("Unit %s better=%s\n", unit, Directions[unit])
		}
		w.printf("Unit %s assume=exact\nUnit %s assume=exact\n", Flops, Bytes)
	}
}

// Sample writes one result line.
func (w *Writer) Sample(id ID, s Sample) {
	if id.Pkg != w.config["pkg"] || w.last == nil || !maps.Equal(s.Config, w.last) {
		w.Configure(id.Pkg, s.Config)
		w.last = maps.Clone(s.Config)
	}
	line := fmt.Sprintf("Benchmark%s\t%8d", id.Name, s.Iterations)
	for _, v := range s.Values {
		line += "\t" + strconv.FormatFloat(v.Value, 'f', -1, 64) + " " + v.Unit
	}
	if s.Attempt > 0 {
		line += fmt.Sprintf("\t%d %s", s.Attempt, attemptUnit)
	}
	w.printf("%s\n", line)
}

// Outcome writes a failure or a skip as go test -v does. For any other case it writes nothing.
func (w *Writer) Outcome(c *Case) {
	if c.Failure == "" && c.Skip == "" {
		return
	}
	w.Configure(c.Pkg, w.config)
	if c.Failure != "" {
		w.printf("--- FAIL: Benchmark%s\n    %s\n", c.Name, escape.Log(OneLine(c.Failure)))
	} else {
		w.printf("--- SKIP: Benchmark%s\n    %s\n", c.Name, escape.Log(OneLine(c.Skip)))
	}
}

// directions writes those of a set's own units that have not been written yet.
func (w *Writer) directions(s *Set) {
	for _, unit := range slices.Sorted(maps.Keys(s.Better)) {
		if Directions[unit] == "" && !w.declared[unit] {
			w.printf("Unit %s better=%s\n", unit, s.Better[unit])
			w.declared[unit] = true
		}
	}
}

// Set writes every direction, sample and outcome.
func (w *Writer) Set(s *Set) {
	w.directions(s)
	for _, c := range s.Cases {
		for _, sample := range c.Samples {
			w.Sample(c.ID, sample)
		}
		w.Outcome(c)
	}
}

// News writes what has been added to a set since the last call. config goes with
// the failures and skips.
func (w *Writer) News(s *Set, config Config) error {
	w.directions(s)
	for _, c := range s.Cases {
		done := w.written[c]
		for _, sample := range c.Samples[done.samples:] {
			w.Sample(c.ID, sample)
		}
		ended := c.Failure != "" || c.Skip != ""
		if ended && !done.ended {
			w.Configure(c.Pkg, config)
			w.Outcome(c)
		}
		w.written[c] = progress{samples: len(c.Samples), ended: ended}
	}
	return w.err
}

// OneLine joins lines, and closes up runs of spaces.
func OneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// Append joins two benchmark texts. Between them it clears every configuration key of the
// earlier one, so that each result keeps its own configuration. The host is among those
// keys, so Split cuts there.
func Append(earlier, later []byte) []byte {
	keys := map[string]bool{}
	for line := range bytes.Lines(earlier) {
		if configLine.Match(bytes.TrimRight(line, "\r\n")) {
			key, _, _ := bytes.Cut(line, []byte(":"))
			keys[string(key)] = true
		}
	}
	text := slices.Clone(earlier)
	if len(text) > 0 {
		text = append(text, '\n')
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		text = append(text, key+":\n"...)
	}
	return append(text, later...)
}
