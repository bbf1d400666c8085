package result

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
)

// An event is a line of go test -json. Its Test field is not read: go test gives
// benchmarks that of the last test.
type event struct{ Action, Package, Output string }

var actions = []string{"start", "run", "pause", "cont", "pass", "bench", "fail", "output", "skip", "attr", "artifacts", "build-output", "build-fail"}

// IsEvent reports whether a line is one of go test -json.
func IsEvent(line []byte) bool {
	_, ok := parseEvent(line)
	return ok
}

func parseEvent(line []byte) (e event, ok bool) {
	if !startsObject(line) || json.Unmarshal(line, &e) != nil {
		return event{}, false
	}
	return e, slices.Contains(actions, e.Action)
}

func startsObject(line []byte) bool { return bytes.HasPrefix(bytes.TrimLeft(line, " \t"), []byte("{")) }

// events puts the output of go test -json together again. A result line comes in
// pieces, and packages may take turns.
type events struct {
	pending map[string][]byte // each package's unfinished line
	running map[string]bool
	pkgs    map[string]string // each package's pkg line
	current string            // the package whose line came last
}

// take passes on the lines that an event completes. Other text goes through as
// it is, since a build's errors are not wrapped.
func (v *events) take(line []byte, each func(line []byte) error) error {
	e, ok := parseEvent(line)
	if !ok && (v.pending == nil || e.Action == "" || e.Output != "") { // a later Go may have more actions
		if startsObject(line) && (v.pending != nil || bytes.HasPrefix(line, []byte(`{"Time":`)) && !json.Valid(line)) {
			return errors.New("broken line of go test's JSON; it is cut off or damaged")
		}
		return each(line)
	}
	if v.pending == nil {
		v.pending, v.running, v.pkgs = map[string][]byte{}, map[string]bool{}, map[string]string{}
	}
	text := append(v.pending[e.Package], e.Output...)
	for {
		whole, rest, found := bytes.Cut(text, []byte("\n"))
		if !found {
			break
		}
		if err := v.emit(e.Package, bytes.TrimRight(whole, "\r"), each); err != nil {
			return err
		}
		text = rest
	}
	if v.pending[e.Package] = text; len(text) > maxLine {
		return errors.New("the events' output has a line longer than 16 MiB")
	}
	switch e.Action {
	case "start":
		v.running[e.Package] = true
	case "fail", "build-fail":
		delete(v.running, e.Package)
		return each([]byte("FAIL"))
	}
	return nil
}

func (v *events) emit(pkg string, line []byte, each func([]byte) error) error {
	if bytes.HasPrefix(line, []byte("pkg:")) {
		v.pkgs[pkg] = string(line)
	} else if pkg != v.current && v.pkgs[pkg] != "" {
		if err := each([]byte(v.pkgs[pkg])); err != nil {
			return err
		}
	}
	if v.current = pkg; string(line) == "PASS" || bytes.HasPrefix(line, []byte("ok  \t")) || bytes.HasPrefix(line, []byte("?   \t")) {
		delete(v.running, pkg)
	}
	return each(line)
}

// unfinished says what the stream broke off in, or returns "".
func (v *events) unfinished() string {
	for pkg, text := range v.pending {
		if isResult(text) {
			v.running[pkg] = true
		}
	}
	if len(v.running) == 0 {
		return ""
	}
	return "go test's events end in the middle of " + strings.Join(slices.Sorted(maps.Keys(v.running)), ", ")
}
