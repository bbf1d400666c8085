package report

import (
	"html/template"
	"strings"
)

// Style is the reports' style sheet with further rules, for a page without scripts,
// and that page's content security policy.
func Style(further string) (css template.CSS, policy string) {
	style := strings.ReplaceAll(htmlStyle+further, "\r", "")
	return template.CSS(style), "default-src 'none'; style-src " + digest(style) + "; base-uri 'none'; form-action 'none'"
}
