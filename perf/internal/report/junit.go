package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// These types keep to Jenkins's schema, junit-10.xsd. GitLab reads the same files.
type (
	junitCounts struct {
		Name     string `xml:"name,attr"`
		Tests    int    `xml:"tests,attr"`
		Failures int    `xml:"failures,attr"`
		Errors   int    `xml:"errors,attr"`
	}
	junitFile struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suite junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		junitCounts
		Skipped int         `xml:"skipped,attr"`
		Cases   []junitCase `xml:"testcase"`
		uses    map[junitID]int
	}
	junitID struct {
		Class string `xml:"classname,attr"`
		Name  string `xml:"name,attr"`
	}
	junitCase struct {
		junitID
		Problem *junitProblem
		Output  string `xml:"system-out,omitempty"`
	}
	junitProblem struct {
		XMLName xml.Name // the outcome
		Message string   `xml:"message,attr"`
		Text    string   `xml:",chardata"` // has the message too, as GitLab shows only this
	}
)

// A test's outcomes. Each but the first is the name of an element.
const (
	junitPassed  = ""
	junitFailure = "failure"
	junitError   = "error"
	junitSkipped = "skipped"
)

// asJUnit writes a test for each case, for each failing item of a section, and for the run.
func (v *View) asJUnit() ([]byte, error) {
	suite := junitSuite{junitCounts: junitCounts{Name: "kernelgate"}, uses: map[junitID]int{}}
	for _, e := range v.entries {
		message := joinNonEmpty(": ", e.verdictWord(), e.sentence())
		suite.add(e.Family(), e.label(), e.junitOutcome(), message, e.remark(), withPrompt(wholeCommand(e.Repeat)))
	}
	for _, s := range v.findings() {
		if !s.Failing {
			continue
		}
		for _, item := range s.Items {
			suite.add("devices", item.Text, junitFailure, item.Details...)
		}
	}
	suite.addRun(v)
	text, err := xml.MarshalIndent(junitFile{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	return slices.Concat([]byte(xml.Header), text, []byte("\n")), err
}

func (e entry) junitOutcome() string {
	if e.Undecided {
		return junitError
	}
	switch e.Verdict {
	case gate.Failed, gate.Slower:
		return junitFailure
	case gate.Missing:
		return junitError
	case gate.Waived, gate.Skipped:
		return junitSkipped
	}
	return junitPassed
}

// addRun adds the last test, whose text is all of the report but the cases. It makes sure
// that the suite is green only for a pass.
func (s *junitSuite) addRun(v *View) {
	var p textPage
	p.header(v)
	for _, section := range v.findings() {
		p.section(section)
	}
	p.footer(v)

	outcome := junitPassed
	wronglyGreen := v.report.Verdict != gate.Pass && s.Failures+s.Errors == 0
	if len(v.report.Obstacles) > 0 || wronglyGreen {
		outcome = junitError
	}
	s.add("run", "nothing stands in the way of a verdict", outcome, strings.Split(p.String(), "\n")...)
}

// add appends a test. The first of its lines is its message.
func (s *junitSuite) add(family, name, outcome string, lines ...string) {
	family = junitText(cmp.Or(family, "unnamed"), 100)
	family = strings.ReplaceAll(family, ".", "_") // Jenkins splits a classname at its last dot
	id := junitID{Class: "kernelgate." + family, Name: junitText(name, 1000)}
	c := junitCase{junitID: s.unique(id)}

	lines = nonEmpty(lines...)
	for i, line := range lines {
		lines[i] = junitText(line, 4000)
	}
	text := strings.Join(lines, "\n")
	if outcome == junitPassed {
		c.Output = text
	} else {
		message, _, _ := strings.Cut(text, "\n")
		c.Problem = &junitProblem{XMLName: xml.Name{Local: outcome}, Message: message, Text: text}
	}
	s.Cases = append(s.Cases, c)

	s.Tests++
	switch outcome {
	case junitFailure:
		s.Failures++
	case junitError:
		s.Errors++
	case junitSkipped:
		s.Skipped++
	}
}

// unique numbers a name that is already in use. GitLab would show such tests as one.
func (s *junitSuite) unique(wanted junitID) junitID {
	id := wanted
	for s.uses[id] > 0 {
		s.uses[wanted]++
		id.Name = fmt.Sprintf("%s (%d)", wanted.Name, s.uses[wanted])
	}
	s.uses[id]++
	return id
}

// junitText is clip, and also breaks the marker [[ATTACHMENT|path]]. Jenkins and GitLab
// would publish the file that it names.
func junitText(text string, maxBytes int) string {
	return strings.ReplaceAll(clip(text, maxBytes), "[[ATTACHMENT|", "[[ATTACHMENT |")
}
