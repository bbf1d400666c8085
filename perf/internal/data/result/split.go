package result

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
)

// A Place is where results were measured. A field that was not recorded is empty.
type Place struct{ Host, DeviceID string }

func (p Place) String() string { return strings.TrimSpace(p.Host + " " + p.DeviceID) }

// A Part is a stretch of benchmark text from one place, which can be read by itself.
type Part struct {
	Place
	Config Config // as it stood at its first result
	name   string
	text   []byte
	first  int // the line number of the text's first line, which may be made up
}

// Read parses the part. Any goroutine may call it.
func (p Part) Read() (*Set, error) {
	lines := plainLines(bytes.NewReader(p.text), p.name)
	lines.Number, lines.room, lines.filled = p.first-1, math.MaxInt64, true
	return parse(lines)
}

// Brief drops the values that only restate a time, and those of telemetry that
// explain no slowdown, from whole lines as the harness writes them. That halves
// the time to Read. The receiver's text is used up.
func (p Part) Brief() Part {
	brief := p.text[:0]
	for line := range bytes.Lines(p.text) {
		at := bytes.Index(line, []byte(" "+Time+"\t"))
		if at < 0 || !isResult(line) || line[len(line)-1] != '\n' {
			brief = append(brief, line...)
			continue
		}
		at += len(Time) + 1
		brief = append(brief, line[:at]...)
		for field := range bytes.SplitSeq(line[at+1:len(line)-1], []byte{'\t'}) {
			if !isAside(field) {
				brief = append(append(brief, '\t'), field...)
			}
		}
		brief = append(brief, '\n')
	}
	p.text = brief
	return p
}

func isAside(field []byte) bool {
	value, unit, _ := bytes.Cut(field, []byte{' '})
	switch string(unit) {
	case FlopRate, ByteRate, AlgRate, BusRate, Roofline, InCache, Copies, LaunchBound, Temperature:
		return true
	case OtherProcesses, NewECCErrors:
		return string(value) == "0"
	}
	return bytes.HasSuffix(unit, []byte(Registers)) && bytes.IndexByte(unit, ' ') < 0
}

// ErrNoResults is wrapped for text in which nothing was measured, failed or skipped.
var ErrNoResults = errors.New("no benchmark results")

// Split streams benchmark text of any length, and cuts it where the host or the
// device changes. So a failure is known to be that device's.
func Split(r io.Reader, name string, each func(Part) error) error {
	lines := plainLines(decoded(r), name)
	lines.room = math.MaxInt64
	s := splitter{part: Part{name: name, first: 1}, config: Config{}}
	for lines.Next() {
		line := lines.Text
		switch {
		case len(line) > 0 && line[0] == 'B' || bytes.Contains(line, []byte("--- ")):
			if !s.begun && (isResult(line) || outcomeLine.Match(line)) {
				s.begun, s.part.Config, s.part.Place = true, maps.Clone(s.config), s.place()
			}
		case unitLine.Match(line) && len(s.units) < 1000:
			if unit := OneLine(string(line)); !slices.Contains(s.units, unit) {
				s.units = append(s.units, unit)
			}
		case len(line) < 4096 && configLine.Match(line):
			key, value, _ := strings.Cut(string(line), ":")
			if s.config[key] = OneLine(value); s.begun && s.place() != s.part.Place {
				if err := each(s.cut(lines.Number)); err != nil {
					return err
				}
			}
		}
		if s.part.text = append(s.part.text, line...); lines.Ended {
			s.part.text = append(s.part.text, '\n')
		}
	}
	switch {
	case lines.Err() != nil:
		return lines.Err()
	case s.begun:
		return each(s.part)
	}
	_, err := s.part.Read() // it says what is wrong with the text
	if s.cuts > 0 && errors.Is(err, ErrNoResults) {
		return lines.Errorf("the file is cut off before the results of %s", s.place())
	}
	if err == nil { // they were go test's events
		return each(s.part)
	}
	return err
}

type splitter struct {
	part   Part
	begun  bool // the part has a result
	config Config
	units  []string
	cuts   int
}

func (s *splitter) place() Place { return Place{s.config[Host], s.config[DeviceID]} }

// cut starts a part at a line, with the configuration so far in front of it.
func (s *splitter) cut(number int) Part {
	done := s.part
	s.part, s.begun = Part{name: done.name, first: number - len(s.units) - len(s.config), text: make([]byte, 0, len(done.text)+len(done.text)/8)}, false
	for _, unit := range s.units {
		s.part.text = fmt.Appendln(s.part.text, unit)
	}
	for key, value := range s.config {
		s.part.text = fmt.Appendf(s.part.text, "%s: %s\n", key, value)
	}
	s.cuts++
	return done
}

// Absorb adds another set's samples and outcomes to s.
func (s *Set) Absorb(other *Set) {
	for _, c := range other.Cases {
		mine := s.Case(c.ID)
		mine.Samples = append(mine.Samples, c.Samples...)
		mine.Failure, mine.Skip = cmp.Or(mine.Failure, c.Failure), cmp.Or(mine.Skip, c.Skip)
	}
	if s.Better == nil {
		s.Better = map[string]string{}
	}
	maps.Copy(s.Better, other.Better)
	s.Aborted = cmp.Or(s.Aborted, other.Aborted)
}
