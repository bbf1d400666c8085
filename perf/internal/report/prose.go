package report

import (
	"regexp"
	"strings"
)

// A code host finds mentions, references and links in text even where Markdown
// escapes it. Only code is left alone, so all but ordinary words become code.
var (
	ordinary  = regexp.MustCompile(`^[("]?(-{0,2}\pL[\pL\d'/=-]*|[+-]?\d+(\.\d+)*(%|\pL*))[)"]?[,;:.]?$`)
	reference = regexp.MustCompile(`(?i)\pL-\d|[\da-f]{7}`) // a ticket, or a commit
	numbering = regexp.MustCompile(`^\d+[.)]$`)
	// Parsers disagree on a backslash before an escaped pipe.
	pipes = strings.NewReplacer(`\|`, `\ \|`, `|`, `\|`)
)

// prose is a sentence from a user's file, as Markdown that stays text.
func prose(text string) string {
	var words, odd []string
	for i, word := range strings.Fields(clip(text, 400)) {
		if !ordinary.MatchString(word) || reference.MatchString(word) || i == 0 && numbering.MatchString(word) {
			odd = append(odd, word)
		} else {
			words, odd = append(words, code(strings.Join(odd, " ")), word), nil
		}
	}
	return join(" ", append(words, code(strings.Join(odd, " ")))...)
}

// code has no backtick inside, and nothing that escape.Commands would lengthen.
func code(text string) string {
	return around("`", strings.ReplaceAll(strings.ReplaceAll(clip(text, 400), "`", "'"), "##[", `##\[`), "`")
}

// fenced takes plain lines.
func fenced(language string, lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			text.WriteByte('\\')
		}
		text.WriteString(line + "\n")
	}
	return around("```"+language+"\n", text.String(), "```\n\n")
}
