package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// These keep to Jenkins's junit-10.xsd. GitLab shows a problem's text and not its
// message, and takes cases of one classname and name for one.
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
		uses    map[[2]string]int
	}
	junitCase struct {
		Class   string `xml:"classname,attr"`
		Name    string `xml:"name,attr"`
		Problem *junitProblem
		Output  string `xml:"system-out,omitempty"`
	}
	junitProblem struct {
		XMLName xml.Name
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

const junitFailure, junitError, junitSkipped = "failure", "error", "skipped"

var junitOutcomes = map[gate.Verdict]string{
	gate.Failed: junitFailure, gate.Slower: junitFailure, gate.Missing: junitError, gate.Waived: junitSkipped, gate.Skipped: junitSkipped,
}

func (v *View) asJUnit() ([]byte, error) {
	suite := junitSuite{junitCounts: junitCounts{Name: "kernelgate"}, uses: map[[2]string]int{}}
	for _, e := range v.entries {
		message := join(": ", string(e.Verdict), e.sentence())
		outcome := junitOutcomes[e.Verdict]
		if e.Undecided {
			outcome = junitError
		}
		suite.add(e.Family(), e.label(), outcome, message, e.remark(), around("$ ", command(e.Repeat), ""))
	}
	rest := v.opening()
	for _, s := range v.findings() {
		rest.section(s)
		for i := 0; s.failing && i < len(s.items); i++ {
			suite.add("devices", s.items[i].Text, junitFailure, s.items[i].Details...)
		}
	}
	rest.closing(v)
	outcome := ""
	if len(v.report.Obstacles) > 0 || v.report.Verdict != gate.Pass && suite.Failures+suite.Errors == 0 {
		outcome = junitError
	}
	suite.add("run", "nothing stands in the way of a verdict", outcome, strings.Split(rest.String(), "\n")...)
	text, err := xml.MarshalIndent(junitFile{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	return slices.Concat([]byte(xml.Header), text, []byte("\n")), err
}

// junitText breaks the mark by which a test has both servers publish a file.
func junitText(text string, most int) string {
	return strings.ReplaceAll(clip(text, most), "[[ATTACHMENT|", "[[ATTACHMENT |")
}

func (s *junitSuite) add(family, name, outcome string, lines ...string) {
	// Jenkins splits a classname at its last dot.
	c := junitCase{Class: "kernelgate." + strings.ReplaceAll(junitText(cmp.Or(family, "unnamed"), 100), ".", "_"), Name: junitText(name, 1000)}
	for key := [2]string{c.Class, c.Name}; s.uses[[2]string{c.Class, c.Name}] > 0; {
		s.uses[key]++
		c.Name = fmt.Sprintf("%s (%d)", key[1], s.uses[key])
	}
	s.uses[[2]string{c.Class, c.Name}]++
	lines = present(lines...)
	for i, line := range lines {
		lines[i] = junitText(line, 4000)
	}
	if text := strings.Join(lines, "\n"); outcome == "" {
		c.Output = text
	} else {
		message, _, _ := strings.Cut(text, "\n")
		c.Problem = &junitProblem{xml.Name{Local: outcome}, message, text}
	}
	switch s.Tests++; outcome {
	case junitFailure:
		s.Failures++
	case junitError:
		s.Errors++
	case junitSkipped:
		s.Skipped++
	}
	s.Cases = append(s.Cases, c)
}
