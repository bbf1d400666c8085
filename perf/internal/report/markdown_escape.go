package report

import (
	"regexp"
	"strings"
)

// GitHub and GitLab turn @names, #numbers, commits and addresses into links and notifications,
// even where Markdown escapes them. They leave only code alone. So in text from a user's
// file, everything but ordinary words and numbers is written as code.

var (
	// A word, a flag, or a number with its unit; in brackets or quotes, and with punctuation.
	ordinaryWord = regexp.MustCompile(`^[("]?(-{0,2}\pL[\pL\d'/=-]*|[+-]?\d+(\.\d+)*(%|\pL*))[)"]?[,;:.]?$`)
	// A ticket such as GH-12, or a commit's hash.
	reference = regexp.MustCompile(`(?i)\pL-\d|[\da-f]{7}`)
	// At the start of a text, "1." would begin a list.
	listNumber = regexp.MustCompile(`^\d+[.)]$`)
)

// markdownText turns a sentence from a user's file into Markdown that shows just that sentence.
func markdownText(text string) string {
	var parts []string
	var unusual []string // neighbouring words that will share a code span
	for i, word := range strings.Fields(clip(text, 400)) {
		startsList := i == 0 && listNumber.MatchString(word)
		if !ordinaryWord.MatchString(word) || reference.MatchString(word) || startsList {
			unusual = append(unusual, word)
			continue
		}
		parts = append(parts, codeSpan(strings.Join(unusual, " ")), word)
		unusual = nil
	}
	parts = append(parts, codeSpan(strings.Join(unusual, " ")))
	return joinNonEmpty(" ", parts...)
}

// codeSpan puts text between backticks. It is empty if text is.
func codeSpan(text string) string {
	text = clip(text, 400)
	text = strings.ReplaceAll(text, "`", "'")      // a backtick would end the span
	text = strings.ReplaceAll(text, "##[", `##\[`) // now, or escape.Commands would lengthen the text later
	return wrap("`", text, "`")
}

// codeBlock fences lines that have been through escape.Line. It is empty if there are none.
func codeBlock(language string, lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		if strings.HasPrefix(strings.TrimSpace(line), "```") { // it would end the block
			text.WriteByte('\\')
		}
		text.WriteString(line + "\n")
	}
	return wrap("```"+language+"\n", text.String(), "```\n\n")
}
