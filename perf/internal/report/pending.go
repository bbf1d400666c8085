package report

import (
	"regexp"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// A run that ends without a verdict must not leave an earlier run's in its report files.
// So the command writes the Pending view over each of them that IsReport recognises.

// reportStart matches the start of a report in each format.
var reportStart = regexp.MustCompile(`^(?:` +
	`(?:PASS|REGRESSION|INCOMPLETE|GO|NO-GO|CANNOT TELL)(?:  |\n)` + // text and benchstat
	`|## [✅❌❓] ` + // Markdown
	`|\{\s+"schema": 1,\s+"verdict": ` + // JSON
	`|<\?xml[^>]*>\s*<testsuites name="kernelgate"` + // JUnit
	`|<!doctype html>(?s:.*) · kernelgate</title>` + // HTML
	`|::notice title=kernelgate::)`) // GitHub

// OpeningBytes is how much of a file IsReport needs.
const OpeningBytes = 1024

// IsReport reports whether a file with this start is a report that kernelgate wrote.
func IsReport(start []byte) bool { return reportStart.Match(start) }

// Pending is the view of a run that has no verdict yet.
func Pending() *View {
	r := &gate.Report{}
	r.MarkIncomplete("the latest run has not reached a verdict; if it has ended, its log says why")
	return Of(r)
}
