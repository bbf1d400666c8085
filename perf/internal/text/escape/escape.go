// Package escape keeps text from users' files from steering a terminal or a CI runner.
package escape

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// visible reports whether a character shows as itself: it is no control, and no invisible mark.
func visible(r rune) bool {
	if r < utf8.RuneSelf {
		return ' ' <= r && r <= '~'
	}
	return unicode.IsGraphic(r) && !unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// Line puts text on one line, and replaces its invisible characters.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case visible(r):
			return r
		case r == '\n' || r == '\t':
			return ' '
		}
		return unicode.ReplacementChar
	}, text)
}

// Commands defuses what a terminal or a CI runner would obey: an invisible character, :: at the
// start of a line, and ##[ anywhere. It replaces one character of each by what respell returns.
func Commands(text []byte, respell func(rune) string) []byte {
	out := make([]byte, 0, len(text))
	atLineStart := true
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		invisible := r != '\n' && !visible(r)
		startsColonCommand := atLineStart && bytes.HasPrefix(text, []byte("::"))
		opensHashCommand := r == '[' && bytes.HasSuffix(out, []byte("##"))
		if invisible || startsColonCommand || opensHashCommand {
			out = append(out, respell(r)...)
		} else {
			out = append(out, text[:size]...)
		}
		text = text[size:]
		atLineStart = r == '\n' || (atLineStart && unicode.IsSpace(r)) // a runner skips indentation
	}
	return out
}

// Backslash is the respell function of Commands for plain text.
func Backslash(r rune) string { return `\` + Line(string(r)) }

// Log is Commands for lines of a log, which may have tabs.
func Log(text string) string {
	return string(Commands([]byte(text), func(r rune) string {
		if r == '\t' {
			return "\t"
		}
		return Backslash(r)
	}))
}
