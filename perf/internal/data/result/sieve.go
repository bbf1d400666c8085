package result

import (
	"bufio"
	"bytes"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An outcome is a "--- FAIL" or "--- SKIP" line, which benchfmt ignores.
type outcome struct {
	ID
	failed bool
	reason string
}

func (o outcome) isFailure() bool { return o.failed }

// A sieve passes on the lines that benchfmt should see, and reads the others.
type sieve struct {
	lines    *Lines
	events   events
	kept     bytes.Buffer
	err      error
	changes  int // of the configuration
	pkg      string
	outcomes []outcome
	settled  int  // outcomes before this one have their package for certain
	explain  bool // the last line was an outcome, or part of its reason
	failed   bool // an outcome was a failure
	aborted  string
	verdict  string // the harness's message, which go test -v prints before its FAIL line
}

var (
	outcomeLine = regexp.MustCompile(`^(?:Benchmark\S*)?\s*--- (FAIL|SKIP): Benchmark(\S*)`)
	packageEnd  = regexp.MustCompile(`^(ok  |FAIL)\t(\S+)`)
	resultTail  = regexp.MustCompile(`(^\s*|Benchmark\S*\s+)\d+\s+[-+.\deE]+\s+ns/op|\d+\t\s*[.\d]+ ns/op`)
	resultStart = regexp.MustCompile(`^\S+\s+\d+\s+[-+.\deE]+\s+\S`)
	configLine  = regexp.MustCompile(`^(\p{Ll}[^\s\p{Lu}:]*):(\s|$)`)
	unitLine    = regexp.MustCompile(`^Unit\s+\S+\s+\S+=`)
)

// isResult has Go's rule: "Benchmarking" starts no benchmark.
func isResult(line []byte) bool {
	rest, ok := bytes.CutPrefix(line, []byte("Benchmark"))
	first, _ := utf8.DecodeRune(rest)
	return ok && !unicode.IsLower(first)
}

// StartsResults reports whether a line shows that its file is benchmark text.
func StartsResults(line []byte) bool {
	if bytes.HasPrefix(line, []byte("goos: ")) || bytes.Contains(line, []byte("--- ")) && outcomeLine.Match(line) {
		return true
	}
	return isResult(line) && resultStart.Match(line)
}

// Read yields one line at a time, so that a record is always of the current one.
func (s *sieve) Read(p []byte) (int, error) {
	for s.kept.Len() == 0 && s.err == nil && s.lines.Next() {
		if err := s.events.take(s.lines.Text, s.take); err != nil {
			s.err = s.lines.Errorf("%w", err)
		}
	}
	return s.kept.Read(p)
}

func (s *sieve) keep(line []byte) {
	s.kept.Write(line)
	s.kept.WriteByte('\n')
}

func (s *sieve) take(line []byte) error {
	explaining := s.explain
	s.explain = false
	var m [][]byte
	if bytes.Contains(line, []byte("--- ")) {
		m = outcomeLine.FindSubmatch(line)
	}
	switch {
	case m != nil:
		s.outcomes = append(s.outcomes, outcome{ID: ID{s.pkg, string(m[2])}, failed: string(m[1]) == "FAIL", reason: s.verdict})
		s.verdict, s.failed = "", s.failed || string(m[1]) == "FAIL"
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
		if s.aborted == "" && !s.failed {
			s.aborted = "go test printed FAIL"
		}
	case isResult(line):
		if !s.lines.Ended && len(bytes.Fields(line)) == 1 {
			return errors.New("the file is cut off in a benchmark's name")
		}
		if len(line) >= bufio.MaxScanTokenSize {
			return errors.New("the result line is longer than 64 KiB")
		}
		s.keep(line)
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
		s.changes++
		s.keep(line)
	}
	return nil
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
