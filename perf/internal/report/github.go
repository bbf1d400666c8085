package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/text/escape"
)

// GitHub drops a step's annotations of one kind after so many.
const mostAnnotations = 10

var (
	messageEscapes = strings.NewReplacer("%", "%25", "\n", "%0A")
	titleEscapes   = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C", "##[", `##\[`)
)

// asAnnotations is GitHub's workflow commands: an error for what fails the run, a
// warning for what a reviewer has to agree to, and a notice of the verdict.
func (v *View) asAnnotations() ([]byte, error) {
	var errors, warnings []item
	if len(v.report.Obstacles) > 0 {
		errors = append(errors, item{"No verdict", v.report.Obstacles})
	}
	if edits := v.editList(); edits.title != "" {
		warnings = append(warnings, item{"Edited baselines or policy", append([]string{edits.title}, edits.lines()...)})
	}
	for _, s := range v.findings() {
		if !s.failing {
			warnings = append(warnings, item{s.title, s.lines()})
			continue
		}
		for _, one := range s.items {
			errors = append(errors, item{s.title, append([]string{one.Text}, one.Details...)})
		}
	}
	for _, e := range v.entries {
		if e.rank() > slices.Index(gate.Verdicts, gate.Waived) && !e.Undecided {
			break
		}
		// The log shows only the message.
		one := item{capital(string(e.Verdict)) + ": " + e.Name, present(string(e.Verdict)+": "+e.label(), e.sentence(), e.remark(), around("$ ", command(e.Repeat), ""))}
		if e.Verdict == gate.Waived && !e.Undecided {
			warnings = append(warnings, one)
		} else {
			errors = append(errors, one)
		}
	}
	verdict := item{"kernelgate", append(present(v.headline(), v.scope, prediction(v.report.Impact)), v.facts...)}
	return []byte(annotate("notice", []item{verdict}) + annotate("error", errors) + annotate("warning", warnings)), nil
}

func (s section) lines() (lines []string) {
	for _, one := range s.items {
		lines = append(lines, join(": ", one.Text, strings.Join(one.Details, "; ")))
	}
	return lines
}

func annotate(kind string, items []item) (text string) {
	const mostLines = 10
	if len(items) > mostAnnotations {
		items = append(items[:mostAnnotations-1], item{"kernelgate", []string{leftOut(len(items) - mostAnnotations + 1)}})
	}
	for _, one := range items {
		var lines []string
		for _, line := range one.Details[:min(len(one.Details), mostLines)] {
			lines = append(lines, string(escape.Commands([]byte(clip(line, 2100)), escape.Backslash)))
		}
		if len(one.Details) > mostLines {
			lines = append(lines, leftOut(len(one.Details)-mostLines))
		}
		text += fmt.Sprintf("::%s title=%s::%s\n", kind, titleEscapes.Replace(clip(one.Text, 200)), messageEscapes.Replace(strings.Join(lines, "\n")))
	}
	return text
}
