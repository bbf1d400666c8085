package report

import (
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/kernelgate/kernelgate/perf/internal/text/escape"
)

// plain keeps text from users' files on one line, and from steering a terminal.
func plain(text string) string { return escape.Line(text) }

// clip is plain, within so many bytes.
func clip(text string, most int) string {
	const ellipsis = "…"
	if text = plain(text[:min(len(text), most+utf8.UTFMax)]); len(text) > most {
		return strings.ToValidUTF8(text[:most-len(ellipsis)], "") + ellipsis
	}
	return text
}

// command is a shell command that is whole or absent: half of one may do harm.
func command(text string) string {
	if len(text) > 2000 {
		return ""
	}
	return plain(text)
}

func entity(r rune) string { return fmt.Sprintf("&#%d;", r) }

func codeUnits(r rune) (text string) {
	for _, unit := range utf16.AppendRune(nil, r) {
		text += fmt.Sprintf(`\u%04x`, unit)
	}
	return text
}
