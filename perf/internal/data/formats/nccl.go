package formats

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// A test is one run of a program of nccl-tests or rccl-tests.
type test struct {
	line       int
	collective string // empty if the log does not name it
	config     result.Config
	iterations int
	ranks      map[string]rank // by number
	heading    *heading
	rows       []logRow
	failure    string
	// Which of its parts have been seen.
	preamble, footer bool
	cut              bool // in a row
}

type rank struct{ group, host, device string }

var (
	logStart   = regexp.MustCompile(`# nThread:? \d+ nGpus|# Collective test starting|# (nccl|rccl)-tests version|: Test (NCCL|CUDA|HIP) failure \S+:\d`)
	logHeading = regexp.MustCompile(`(?i)\b(?:size\s+count|bytes\s+N)\s+type\s+(.*\balgbw\s+busbw.*)`)

	starting  = regexp.MustCompile(`Collective test starting: (\S+)`)
	preamble  = regexp.MustCompile(`nThread:? \d+ nGpus:? \d+(?:.*?warmup(?: i|I)ters: \d+ iters: (\d+))?`)
	rankLine  = regexp.MustCompile(`\bRank +(\d+) +(?:Group +(\d+) +)?(?:Pid +\d+ +)?on +(\S+) +device +\d+ +\[[^\]]*\] *(.*)`)
	library   = regexp.MustCompile(`nccl-library=(\d+)(\d\d)(\d\d)\b|[NR]CCL version(?: *:)? +(\d+\.\d+\.\d+)`)
	forced    = regexp.MustCompile(`NCCL_(ALGO|PROTO|MIN_NCHANNELS|MAX_NCHANNELS) set by environment to ([^\s.]+)`)
	verdict   = regexp.MustCompile(`(Out of bounds values|Avg bus bandwidth) *: *(\S+) *(FAILED)?`)
	deathLine = regexp.MustCompile(`Test (?:(?:NCCL|CUDA|HIP|MPI) )?failure.*|Test timeout.*`)
	// crashLine is what the first versions, a shell or a launcher say of a process that died.
	crashLine = regexp.MustCompile(`(?:Cuda|NCCL) failure \S+:\d.*|Segmentation fault.*|\(core dumped\)|exited on signal \d.*|` +
		`exited with non-zero status|srun: error: .*(?:Killed|Terminated|Aborted|Exited with exit code).*`)

	// mpirun may put its tag into the midst of a line.
	outputTag = regexp.MustCompile(`\[\d+,\d+\]<std(out|err)>:`)
	debugLine = regexp.MustCompile(`(\S*):\d+:\d+ \[-?\d+\] (?:\S+ )?[NR]CCL (?:INFO|WARN|TRACE)`)
)

func startsLog(line []byte) bool {
	return (bytes.Contains(line, []byte("# ")) || bytes.Contains(line, []byte("failure"))) && logStart.Match(line) ||
		bytes.Contains(line, []byte("busbw")) && logHeading.Match(line)
}

// A logReader splits a log into tests, whatever its lines start with.
type logReader struct {
	*result.Lines
	tests   []*test
	hosts   map[string]bool
	pending []string // the start of a row that NCCL's messages have split
	since   int      // its line
	// early has what NCCL said before its test began.
	early result.Config
}

func (f *File) readLog(r io.Reader, o Options) error {
	l := &logReader{Lines: result.NewLines(r, f.Name), hosts: map[string]bool{}, early: result.Config{}}
	for l.Next() {
		if err := l.take(string(l.Text)); err != nil {
			return l.Errorf("%w", err)
		}
	}
	if err := l.Err(); err != nil {
		return err
	}
	if len(l.tests) == 0 {
		return fmt.Errorf("%s: it has NCCL's messages, and no test of nccl-tests; the run may have died before one began", f.Name)
	}
	l.dropPending()
	return f.addTests(l.tests, o)
}

// current returns the last test, or a new one if that is past the part at hand.
func (l *logReader) current(past func(*test) bool) *test {
	if len(l.tests) == 0 || past(l.tests[len(l.tests)-1]) {
		l.dropPending()
		l.tests = append(l.tests, &test{line: l.Number, config: l.early, ranks: map[string]rank{}, iterations: 1})
		l.early = result.Config{}
	}
	return l.tests[len(l.tests)-1]
}

func (l *logReader) dropPending() {
	if l.pending != nil {
		l.tests[len(l.tests)-1].cut, l.pending = true, nil
	}
}

func never(*test) bool { return false }

func (l *logReader) take(line string) error {
	if strings.Contains(line, "<std") {
		line = outputTag.ReplaceAllString(line, " ")
	}
	if strings.Contains(line, "CCL") || strings.Contains(line, "nccl-") {
		line = l.takeMessage(line)
	}
	if death := l.death(line); death != "" {
		t := l.current(never)
		t.failure = cmp.Or(t.failure, fmt.Sprintf("line %d: %.300s", l.Number, death))
		l.dropPending()
		return nil
	}
	fields := strings.FieldsFunc(line, func(r rune) bool { return r <= ' ' || r == '|' })
	if row := rowStart(fields); row != nil {
		return l.takeRow(row, true)
	}
	if tail := trailingValues(fields); l.pending != nil && len(tail) > 0 && len(fields)-len(tail) <= 3 && !strings.Contains(line, "#") {
		return l.takeRow(tail, false)
	} else if (len(tail) >= 7 || hasTiming(fields)) && !strings.Contains(line, "#") && len(l.tests) > 0 && l.current(never).heading != nil && !l.current(never).footer {
		return errBrokenRow
	}
	return l.takeComment(strings.Join(fields, " "))
}

// death returns the part of a line which says that the run died, if any.
func (l *logReader) death(line string) (text string) {
	has := func(hint string) bool { return strings.Contains(line, hint) }
	if has("Test ") {
		text = deathLine.FindString(line)
	}
	if text == "" && len(l.tests) > 0 && !has("CCL WARN") && slices.ContainsFunc([]string{"failure", "fault", "dumped", "exited", "srun"}, has) {
		text = crashLine.FindString(line)
	}
	return text
}

// takeMessage returns what comes before a message of NCCL's, which may follow a
// cell without a space.
func (l *logReader) takeMessage(line string) string {
	config := l.early
	if len(l.tests) > 0 && !l.current(never).footer && !strings.Contains(line, "nccl-library=") {
		config = l.current(never).config
	}
	if strings.Contains(line, "version") {
		if m := library.FindStringSubmatch(line); m != nil {
			n := numbers(m[1:4])
			config["nccl"] = cmp.Or(m[4], fmt.Sprintf("%d.%d.%d", n[0], n[1], n[2]))
		}
	}
	if strings.Contains(line, "set by environment") {
		if m := forced.FindStringSubmatch(line); m != nil {
			config["nccl-"+strings.ReplaceAll(strings.ToLower(m[1]), "_", "-")] = strings.ToLower(m[2])
		}
	}
	end := strings.Index(line, "CCL ")
	at := debugLine.FindStringSubmatchIndex(line[:min(len(line), end+len("CCL TRACE"))])
	if at == nil {
		return line
	}
	before, glued := line[:at[2]], line[at[2]:at[3]]
	for i := 0; i < len(glued) && i < 32; i++ {
		if l.hosts[glued[i:]] {
			return before + glued[:i]
		}
	}
	if strings.TrimSpace(before) == "" && len(l.hosts) < 1<<16 {
		l.hosts[glued] = true
		return ""
	}
	return before + leadingCell.FindString(glued)
}

var leadingCell = regexp.MustCompile(`^(N/A|-?[\d.]+(e[-+]\d+)?)`)

func (l *logReader) takeComment(line string) (err error) {
	find := func(hint string, pattern *regexp.Regexp) []string {
		if !strings.Contains(line, hint) {
			return nil
		}
		return pattern.FindStringSubmatch(line)
	}
	if m := find("starting", starting); m != nil {
		l.current(func(*test) bool { return true }).collective = collectiveOf(m[1])
	} else if m := find("nThread", preamble); m != nil {
		t := l.current(func(t *test) bool { return t.preamble || t.heading != nil || t.failure != "" })
		iterations, _ := strconv.Atoi(m[1]) // absent is 0
		t.preamble, t.iterations = true, max(iterations, 1)
	} else if m := find("Rank", rankLine); m != nil {
		l.current(func(t *test) bool { return t.heading != nil }).ranks[m[1]] = rank{m[2], m[3], m[4]}
		l.hosts[m[3]] = true
	} else if m := find("busbw", logHeading); m != nil {
		l.current(func(t *test) bool { return t.heading != nil }).heading, err = parseHeading(m[1])
	} else if m := find(":", verdict); m != nil {
		t := l.current(never)
		if t.footer = true; m[3] != "" || m[1] == "Out of bounds values" && m[2] != "0" {
			t.failure = cmp.Or(t.failure, fmt.Sprintf("line %d: %s", l.Number, m[0]))
		}
		if l.pending != nil {
			return fmt.Errorf("the row on line %d is incomplete", l.since)
		}
	} else if strings.HasSuffix(line, "# in-place") && len(l.tests) > 0 {
		l.current(never).config[onlyInPlace] = "true"
	}
	return err
}

// onlyInPlace marks a test of rccl-tests' that has no columns out of place.
const onlyInPlace = "only-in-place"

func (l *logReader) takeRow(cells []string, start bool) error {
	t := l.current(never)
	switch {
	case t.heading == nil || t.footer:
		return errNoHeading
	case start && l.pending != nil:
		return fmt.Errorf("the row on line %d is incomplete", l.since)
	case start:
		l.since = l.Number
	}
	l.pending = slices.Concat(l.pending, cells)
	row, whole, err := t.heading.parse(l.pending)
	if !l.Ended && err != nil {
		return nil // cut off, which the test's end shows
	}
	if whole {
		row.line = l.since
		t.rows, l.pending = append(t.rows, row), nil
	}
	return err
}
