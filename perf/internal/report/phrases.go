package report

import (
	"fmt"
	"slices"
	"strings"
)

// Most parts of a report's sentences are optional. These helpers drop a part that is empty,
// with its punctuation.

func nonEmpty(parts ...string) []string {
	return slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
}

func joinNonEmpty(separator string, parts ...string) string {
	return strings.Join(nonEmpty(parts...), separator)
}

// wrap returns before+text+after, or "" if text is empty.
func wrap(before, text, after string) string {
	if text == "" {
		return ""
	}
	return before + text + after
}

// withPrompt marks a shell command as one. It returns "" if there is no command.
func withPrompt(command string) string { return wrap("$ ", command, "") }

func capitalise(text string) string {
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// andMore ends a list that leaves n items out.
func andMore(n int) string { return fmt.Sprintf("and %d more; --format json has them all", n) }

// atMost returns the first n of a list, or all of a shorter one.
func atMost[T any](n int, list []T) []T { return list[:min(len(list), n)] }
