package result

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	letters "unicode"
	"unicode/utf8"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode reads a text file as UTF-8, whatever its byte-order mark says it is.
// It refuses one that is empty, binary or in the middle of a merge.
func Decode(r io.Reader, name string) ([]byte, error) {
	const limit = 1 << 30
	data, err := io.ReadAll(io.LimitReader(&textOnly{r: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}, limit+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s:%d: %w", name, bytes.Count(data, []byte("\n"))+1, err)
	case len(data) > limit:
		return nil, fmt.Errorf("%s: the file is larger than 1 GiB", name)
	case len(bytes.TrimSpace(data)) == 0:
		return nil, fmt.Errorf("%s: the file is empty", name)
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if isConflictMarker(line) {
			return nil, fmt.Errorf("%s:%d: %w", name, number, errConflict)
		}
	}
	return data, nil
}

var errConflict = errors.New("merge-conflict marker; resolve the conflict or record again")

func isConflictMarker(line []byte) bool {
	return bytes.HasPrefix(line, []byte("<<<<<<< ")) || bytes.HasPrefix(line, []byte(">>>>>>> "))
}

type textOnly struct{ r io.Reader }

func (t *textOnly) Read(p []byte) (int, error) {
	n, err := t.r.Read(p)
	if at := bytes.IndexByte(p[:n], 0); at >= 0 {
		return at, errors.New("the file is binary, not text")
	}
	return n, err
}

// Read parses Go benchmark text. Names keep their -N suffix; see Align. Where
// benchstat would drop a damaged line, Read returns an error that names it.
func Read(r io.Reader, name string) (*Set, error) {
	data, err := Decode(r, name)
	if err != nil {
		return nil, err
	}
	return parseText(data, name, 1)
}

// parseText numbers the lines from first.
func parseText(data []byte, name string, first int) (*Set, error) {
	var s sieve
	s.kept.Grow(len(data) + 1)
	number := first - 1
	for line := range bytes.Lines(data) {
		number++
		if err := s.take(line); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
	set := &Set{Better: map[string]string{}, Aborted: s.aborted}
	unfinished := 0
	if !bytes.HasSuffix(data, []byte("\n")) {
		unfinished = number
	}
	if err := set.parse(benchfmt.NewReader(&s.kept, name), first-1, unfinished); err != nil {
		return nil, err
	}
	set.note(s.outcomes)
	if len(set.Cases) == 0 {
		return nil, fmt.Errorf("%s: %w; expected the output of go test -bench or kernelgate run", name, ErrNoResults)
	}
	return set, nil
}

// An outcome is a "--- FAIL" or "--- SKIP" line, which benchfmt ignores.
type outcome struct {
	ID
	failed bool
	reason string
}

func (o outcome) isFailure() bool { return o.failed }

// A sieve keeps the lines that benchfmt should see, at their line numbers, and
// reads the others.
type sieve struct {
	kept     bytes.Buffer
	pkg      string
	outcomes []outcome
	settled  int  // outcomes before this one have their package for certain
	explain  bool // the last line was an outcome, or part of its reason
	aborted  string
	verdict  string // the harness's message, which go test -v prints before its FAIL line
}

var (
	outcomeLine = regexp.MustCompile(`^(?:Benchmark\S*)?\s*--- (FAIL|SKIP): Benchmark(\S*)`)
	packageEnd  = regexp.MustCompile(`^(ok  |FAIL)\t(\S+)`)
	resultTail  = regexp.MustCompile(`(^\s*|Benchmark\S*\s+)\d+\s+[-+.\deE]+\s+ns/op|\d+\t\s*[.\d]+ ns/op`)
	configLine  = regexp.MustCompile(`^(\p{Ll}[^\s\p{Lu}:]*):(\s|$)`)
	unitLine    = regexp.MustCompile(`^Unit\s+\S+\s+\S+=`)
)

// isResult has Go's rule: "Benchmarking" starts no benchmark.
func isResult(line []byte) bool {
	rest, ok := bytes.CutPrefix(line, []byte("Benchmark"))
	first, _ := utf8.DecodeRune(rest)
	return ok && !letters.IsLower(first)
}

func (s *sieve) take(raw []byte) error {
	line := bytes.TrimRight(raw, "\r\n")
	defer s.kept.WriteByte('\n')
	explaining := s.explain
	s.explain = false
	var m [][]byte
	if bytes.Contains(line, []byte("--- ")) {
		m = outcomeLine.FindSubmatch(line)
	}
	switch {
	case m != nil:
		s.outcomes = append(s.outcomes, outcome{ID: ID{s.pkg, string(m[2])}, failed: string(m[1]) == "FAIL", reason: s.verdict})
		s.verdict = ""
		s.explain = true
	case explaining && bytes.HasPrefix(line, []byte("    ")):
		last := &s.outcomes[len(s.outcomes)-1]
		if len(last.reason) < 1000 {
			last.reason = strings.TrimSpace(last.reason + " " + string(bytes.TrimSpace(line)))
		}
		s.explain = true
	case bytes.HasPrefix(line, []byte("    ")) && bytes.Contains(line, []byte(VerdictPrefix)):
		s.verdict = OneLine(string(line))
	case string(line) == "FAIL":
		if s.aborted == "" && !slices.ContainsFunc(s.outcomes, outcome.isFailure) {
			s.aborted = "go test printed FAIL"
		}
	case isResult(line):
		if len(line) == len(raw) && len(bytes.Fields(line)) == 1 {
			return errors.New("the file is cut off in a benchmark's name")
		}
		s.kept.Write(line)
	case bytes.HasPrefix(line, []byte(`{"Time":`)) || bytes.HasPrefix(line, []byte(`{"Action":`)):
		return errors.New("this is go test's JSON; save its output without -json")
	case bytes.Contains(line, []byte("ns/op")) && resultTail.Match(line):
		return errors.New("broken result line: other output has split it or come before it")
	case bytes.HasPrefix(line, []byte("panic: ")) || bytes.HasPrefix(line, []byte("fatal error: ")) || bytes.HasPrefix(line, []byte("signal: ")):
		s.aborted = string(line)
	case packageEnd.Match(line):
		// A package may fail with no benchmark to blame: in a test, or in TestMain.
		if bytes.HasPrefix(line, []byte("FAIL")) && s.aborted == "" && !slices.ContainsFunc(s.outcomes[s.settled:], outcome.isFailure) {
			s.aborted = OneLine(string(line))
		}
		// go test prints no pkg line before a first benchmark that fails.
		for ; s.settled < len(s.outcomes); s.settled++ {
			if s.pkg == "" || bytes.HasPrefix(line, []byte("FAIL")) {
				s.outcomes[s.settled].Pkg = string(packageEnd.FindSubmatch(line)[2])
			}
		}
	case len(line) < 4096 && (configLine.Match(line) || unitLine.Match(line)):
		if pkg, ok := bytes.CutPrefix(line, []byte("pkg:")); ok {
			s.pkg = string(bytes.TrimSpace(pkg))
		}
		s.kept.Write(line)
	}
	return nil
}

// parse reads the results, which come after so many skipped lines. unfinished is
// the number of a last line that has no newline, or 0.
func (s *Set) parse(r *benchfmt.Reader, skipped, unfinished int) error {
	var config Config
	for r.Scan() {
		file, line := r.Result().Pos()
		line += skipped
		switch record := r.Result().(type) {
		case *benchfmt.SyntaxError:
			return fmt.Errorf("%s:%d: broken line: %s", file, line, record.Msg)
		case *benchfmt.UnitMetadata:
			if record.Key == "better" {
				s.Better[record.OrigUnit] = record.Value
			}
		case *benchfmt.Result:
			config = configOf(record, config)
			c := s.Case(ID{config["pkg"], string(record.Name)})
			sample, err := sampleOf(record, config)
			if err == nil && line == unfinished && s.cutOff(c, sample) {
				err = errors.New("the file is cut off in a result line")
			}
			if err != nil {
				return fmt.Errorf("%s:%d: %w", file, line, err)
			}
			c.Samples = append(c.Samples, sample)
		}
	}
	return r.Err()
}

// configOf returns previous if the configuration has not changed.
func configOf(r *benchfmt.Result, previous Config) Config {
	differs := func(c benchfmt.Config) bool {
		return previous[c.Key] != string(c.Value) && previous[c.Key] != OneLine(string(c.Value))
	}
	if len(r.Config) == len(previous) && !slices.ContainsFunc(r.Config, differs) {
		return previous
	}
	config := Config{}
	for _, c := range r.Config {
		config[c.Key] = OneLine(string(c.Value))
	}
	return config
}

func sampleOf(r *benchfmt.Result, config Config) (Sample, error) {
	sample := Sample{Iterations: r.Iters, Config: config, Values: make([]Value, 0, len(r.Values))}
	if r.Iters < 1 {
		return sample, fmt.Errorf("%d iterations measure nothing", r.Iters)
	}
	for _, v := range r.Values {
		value := Value{v.Value, v.Unit}
		if v.OrigUnit != "" {
			value = Value{v.OrigValue, v.OrigUnit}
		}
		if scale := timeScale(value.Unit); scale > 0 {
			value = Value{value.Value * scale, Time}
			if err := CheckValue(value.Value, Time); err != nil {
				return sample, err
			}
		}
		if value.Unit == attempt && value.Value >= 1 && value.Value < 1000 {
			sample.Attempt = int(value.Value)
		} else {
			sample.Values = append(sample.Values, value)
		}
	}
	return sample, nil
}

// cutOff judges a last line that has no newline. It is whole if it has every
// unit that all of the case's earlier lines have, or a unit to gate on.
func (s *Set) cutOff(c *Case, last Sample) bool {
	if len(c.Samples) == 0 {
		_, err := s.Metric(&Case{Samples: []Sample{last}})
		return err != nil
	}
	return slices.ContainsFunc(c.Samples[0].Values, func(v Value) bool {
		_, ok := last.Get(v.Unit)
		return !ok && len(c.Values(v.Unit)) == len(c.Samples)
	})
}

// VerdictPrefix starts the message with which the harness fails a benchmark for
// its verdict. The samples are sound then, and can be judged or recorded.
const VerdictPrefix = "kernelgate's verdict is "

// note records failures and skips. go test spells their names with or without
// the -N suffix, and reports a failure again for each parent.
func (s *Set) note(outcomes []outcome) {
	suffixes := s.suffixes()
	parents := map[ID]bool{} // true for those of a failure
	mark := func(id ID, failed bool) {
		for i, r := range id.Name {
			if parent := (ID{id.Pkg, id.Name[:i]}); r == '/' {
				parents[parent] = parents[parent] || failed
			}
		}
	}
	for id := range maps.Keys(s.byID) {
		mark(id, false)
	}
	for _, o := range outcomes {
		mark(o.ID, o.failed)
	}
	for _, o := range outcomes {
		if explained, isParent := parents[o.ID]; explained || isParent && (!o.failed || strings.Contains(o.reason, VerdictPrefix)) {
			continue
		}
		if suffix := suffixes[o.Pkg]; s.Find(o.ID) == nil && !strings.HasSuffix(o.Name, suffix) {
			o.Name += suffix
		}
		if o.reason == "" {
			o.reason = "no reason was given"
		}
		if o.failed {
			s.Case(o.ID).Failure = o.reason
		} else {
			s.Case(o.ID).Skip = o.reason
		}
	}
}
