package report

import (
	"regexp"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// opening matches the start of a report in each format.
var opening = regexp.MustCompile(`^(?:` +
	`(?:PASS|REGRESSION|INCOMPLETE|GO|NO-GO|CANNOT TELL)(?:  |\n)` +
	`|## [✅❌❓] ` +
	`|\{\s+"schema": 1,\s+"verdict": ` +
	`|<\?xml[^>]*>\s*<testsuites name="kernelgate"` +
	`|<!doctype html>(?s:.*) · kernelgate</title>` +
	`|::notice title=kernelgate::)`)

// OpeningBytes is how much of a file IsReport needs.
const OpeningBytes = 1024

// IsReport reports whether a file that starts so is a verdict of kernelgate's.
func IsReport(start []byte) bool { return opening.Match(start) }

// Pending stands in the place of an earlier report while a run has no verdict.
func Pending() *View {
	r := &gate.Report{}
	r.MarkIncomplete("the latest run has not reached a verdict; if it has ended, its log says why")
	return Of(r)
}
