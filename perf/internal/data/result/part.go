package result

import (
	"bytes"
	"math"
	"strings"
)

// A Place is where results were measured. A field that was not recorded is empty.
type Place struct{ Host, DeviceID string }

func (p Place) String() string { return strings.TrimSpace(p.Host + " " + p.DeviceID) }

// A Part is a stretch of benchmark text from one place, which can be read by itself.
type Part struct {
	Place
	Config Config // as it stood at the part's first result
	name   string // the file's
	text   []byte
	// firstLine numbers the text's first line, such that the lines that come from the
	// file keep their numbers. Split puts other lines before those.
	firstLine int
}

// Read parses the part. Any goroutine may call it.
func (p Part) Read() (*Set, error) {
	lines := linesOfUTF8(bytes.NewReader(p.text), p.name)
	lines.Number = p.firstLine - 1
	// Whether the file is too large or empty is for Split to say.
	lines.bytesLeft = math.MaxInt64
	lines.sawText = true
	return parse(lines)
}

// Brief returns the part without the values that a verdict does not need, which halves
// the time to Read it. It changes only whole result lines as the harness writes them.
// It overwrites the receiver's text.
func (p Part) Brief() Part {
	brief := p.text[:0]
	for line := range bytes.Lines(p.text) {
		timeUnit := bytes.Index(line, []byte(" "+Time+"\t"))
		if timeUnit < 0 || !isResult(line) || line[len(line)-1] != '\n' {
			brief = append(brief, line...)
			continue
		}
		tab := timeUnit + len(" "+Time)
		brief = append(brief, line[:tab]...)
		for field := range bytes.SplitSeq(line[tab+1:len(line)-1], []byte{'\t'}) {
			if !isDispensable(field) {
				brief = append(brief, '\t')
				brief = append(brief, field...)
			}
		}
		brief = append(brief, '\n')
	}
	p.text = brief
	return p
}

// isDispensable reports whether a value, given with its unit, only restates the time, or
// is telemetry that explains no slowdown.
func isDispensable(field []byte) bool {
	value, unit, _ := bytes.Cut(field, []byte{' '})
	switch string(unit) {
	case FlopRate, ByteRate, AlgRate, BusRate, Roofline, InCache, Copies, LaunchBound, Slowest, Temperature:
		return true
	case OtherProcesses, NewECCErrors:
		return string(value) == "0"
	}
	return bytes.HasSuffix(unit, []byte(Registers)) && bytes.IndexByte(unit, ' ') < 0
}
