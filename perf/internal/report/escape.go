package report

import (
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/kernelgate/kernelgate/perf/internal/text/escape"
)

// clip makes text from a user's file safe to show on one line, and shortens it to maxBytes.
func clip(text string, maxBytes int) string {
	const ellipsis = "…"
	// Cut first, since the text may be huge. One more character shows whether it is too long.
	text = text[:min(len(text), maxBytes+utf8.UTFMax)]
	text = escape.Line(text)
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes-len(ellipsis)], "") + ellipsis
}

const maxCommandBytes = 2000

// wholeCommand makes a shell command safe to show. It returns "" for one that is too long,
// because half of a command may do harm.
func wholeCommand(text string) string {
	if len(text) > maxCommandBytes {
		return ""
	}
	return escape.Line(text)
}

// xmlEscape spells a character by its number, for XML and HTML.
func xmlEscape(r rune) string { return fmt.Sprintf("&#%d;", r) }

// jsonEscape spells a character by its UTF-16 code units, for a JSON string.
func jsonEscape(r rune) string {
	var text string
	for _, unit := range utf16.AppendRune(nil, r) {
		text += fmt.Sprintf(`\u%04x`, unit)
	}
	return text
}
