package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"strings"
)

//go:embed page/report.css
var htmlStyle string

// Style lets a tool's own page look like a report. It returns the reports' style sheet with
// further rules, and a content security policy that allows this sheet and no script.
func Style(further string) (css template.CSS, policy string) {
	style := withUnixLineEnds(htmlStyle + further)
	return template.CSS(style), securityPolicy(style, "")
}

// securityPolicy lets a page use its own style sheet and its own script, which may be empty.
// The browser then runs and fetches nothing else, even if a user's text got into the markup.
func securityPolicy(style, script string) string {
	policy := "default-src 'none'; style-src " + hashSource(style)
	if script != "" {
		policy += "; script-src " + hashSource(script)
	}
	return policy + "; base-uri 'none'; form-action 'none'"
}

// hashSource names an inline style sheet or script in a policy.
func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// withUnixLineEnds undoes what a checkout on Windows does to an embedded file.
func withUnixLineEnds(text string) string { return strings.ReplaceAll(text, "\r", "") }
