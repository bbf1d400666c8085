package result

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
)

// An event is a line of go test -json. Its Test field is not read, because go test gives
// a benchmark's events the name of the last test.
type event struct{ Action, Package, Output string }

var actions = []string{
	"start", "run", "pause", "cont", "pass", "bench", "fail", "output", "skip",
	"attr", "artifacts", "build-output", "build-fail",
}

// IsEvent reports whether a line is one of go test -json.
func IsEvent(line []byte) bool {
	_, ok := parseEvent(line)
	return ok
}

// parseEvent returns the fields of any JSON object. known says that its action is one of go test's.
func parseEvent(line []byte) (e event, known bool) {
	if !startsObject(line) {
		return event{}, false
	}
	if err := json.Unmarshal(line, &e); err != nil {
		return event{}, false
	}
	return e, slices.Contains(actions, e.Action)
}

func startsObject(line []byte) bool { return hasPrefix(bytes.TrimLeft(line, " \t"), "{") }

// An eventDecoder turns the events of go test -json back into go test's plain output.
// A result line comes in several events, and the events of packages may be interleaved.
// The zero value is ready to use.
type eventDecoder struct {
	pending  map[string][]byte // each package's unfinished line
	running  map[string]bool   // the packages that have started and not ended
	pkgLines map[string]string // each package's pkg line
	current  string            // the package whose line came last
}

// started reports whether there has been any event.
func (d *eventDecoder) started() bool { return d.pending != nil }

// decode calls each for the lines that an event completes. A line that is no event goes
// through as it is, since go test does not wrap a build's errors.
func (d *eventDecoder) decode(line []byte, each func(line []byte) error) error {
	e, known := parseEvent(line)
	// A later Go may have more actions. They are harmless as long as they carry no output.
	isNewAction := d.started() && e.Action != "" && e.Output == ""
	if known || isNewAction {
		return d.handle(e, each)
	}
	if d.isDamagedEvent(line) {
		return errors.New("broken line of go test's JSON; it is cut off or damaged")
	}
	return each(line)
}

// isDamagedEvent judges a line that is no event. Before the first event it may also be
// JSON that a benchmark has logged.
func (d *eventDecoder) isDamagedEvent(line []byte) bool {
	if d.started() {
		return startsObject(line)
	}
	return hasPrefix(line, `{"Time":`) && !json.Valid(line)
}

func (d *eventDecoder) handle(e event, each func(line []byte) error) error {
	if !d.started() {
		d.pending = map[string][]byte{}
		d.running = map[string]bool{}
		d.pkgLines = map[string]string{}
	}
	text := append(d.pending[e.Package], e.Output...)
	for {
		line, rest, found := bytes.Cut(text, []byte("\n"))
		if !found {
			break
		}
		if err := d.emit(e.Package, bytes.TrimRight(line, "\r"), each); err != nil {
			return err
		}
		text = rest
	}
	d.pending[e.Package] = text
	if len(text) > maxLine {
		return errors.New("the events' output has a line longer than 16 MiB")
	}
	switch e.Action {
	case "start":
		d.running[e.Package] = true
	case "fail", "build-fail":
		delete(d.running, e.Package)
		return each([]byte("FAIL"))
	}
	return nil
}

// emit passes on one line of a package. If another package's line came last, it first
// repeats the pkg line.
func (d *eventDecoder) emit(pkg string, line []byte, each func([]byte) error) error {
	if hasPrefix(line, "pkg:") {
		d.pkgLines[pkg] = string(line)
	} else if pkg != d.current && d.pkgLines[pkg] != "" {
		if err := each([]byte(d.pkgLines[pkg])); err != nil {
			return err
		}
	}
	d.current = pkg
	if string(line) == "PASS" || hasPrefix(line, "ok  \t") || hasPrefix(line, "?   \t") {
		delete(d.running, pkg)
	}
	return each(line)
}

// unfinished says which packages the events broke off in, or returns "".
func (d *eventDecoder) unfinished() string {
	for pkg, text := range d.pending {
		if isResult(text) {
			d.running[pkg] = true
		}
	}
	if len(d.running) == 0 {
		return ""
	}
	return "go test's events end in the middle of " + strings.Join(slices.Sorted(maps.Keys(d.running)), ", ")
}
