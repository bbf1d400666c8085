//go:build linux && cgo

package manual

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// opening is the first three words of a block, by which exceptions refer to it.
func opening(text string) string {
	words := strings.Fields(text)
	return strings.Join(words[:min(len(words), 3)], " ")
}

// checkOutput looks for each line that a page shows in what its commands printed.
func checkOutput(t *testing.T, s shell, shown, printed string) {
	key := opening(shown)
	if slices.Contains(formulas, key) || slices.Contains(checkedInCI, key) {
		return
	}
	if source, ok := printedBy[key]; ok {
		var code int
		printed, code = s.run(t, source.script)
		assert.Equal(t, source.code, code, printed)
	}
	matches := sameWords
	if slices.Contains(approximate, key) {
		matches = similarWords
	}
	// The scratch folder's module stands for the clone in which the reader works.
	printed = strings.ReplaceAll(printed, "example.com/user", "github.com/kernelgate/kernelgate")
	printedLines := strings.Split(printed, "\n")
	var absent []string
	for line := range strings.Lines(shown) {
		found := slices.ContainsFunc(printedLines, func(other string) bool { return matches(line, other) })
		if !found && strings.TrimSpace(line) != "" {
			absent = append(absent, line)
		}
	}
	assert.Empty(t, absent, "the page shows lines that are not among these:\n%s", printed)
}

// sameWords ignores spacing. A page can leave rows out, which changes the width of columns.
func sameWords(shown, printed string) bool {
	return slices.Equal(strings.Fields(shown), strings.Fields(printed))
}

var (
	// figure is a word that starts with a number, or a commit's hash.
	figure = regexp.MustCompile(`^[-+(]?(\d|[0-9a-f]{7,}\b)`)
	// machineLine is a line that names the machine. Its submatch is the part before the name.
	machineLine = regexp.MustCompile(`^\s*(Measured:|Against:|device:? |measuring .* on )`)
	// remark is a tag such as [in-cache], or what follows the counts in a headline.
	remark = regexp.MustCompile(`\[.*|;.*`)
)

// similarWords is for output that differs from run to run. The printed line must have the
// shown words in the same order. It may have other figures, other remarks and further words.
func similarWords(shown, printed string) bool {
	if match := machineLine.FindStringSubmatch(shown); match != nil {
		shown = match[1]
	}
	wanted := strings.Fields(remark.ReplaceAllString(shown, ""))
	for _, word := range strings.Fields(remark.ReplaceAllString(printed, "")) {
		if len(wanted) == 0 {
			break
		}
		bothFigures := figure.MatchString(word) && figure.MatchString(wanted[0])
		if bothFigures || word == wanted[0] {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0
}

func TestOnlyFiguresMayDiffer(t *testing.T) {
	const shown = "slower  +10.1%  3.2ms  Sum/n=1024"
	assert.True(t, similarWords(shown, "slower +250% 980µs Sum/n=1024 [in-cache]"))
	assert.False(t, similarWords(shown, "same +10.1% 3.2ms Sum/n=1024"))
	assert.False(t, similarWords(shown, "slower +10.1% 3.2ms Sum/n=2048"))
	assert.False(t, similarWords(shown, "slower +10.1% Sum/n=1024"))
	assert.False(t, sameWords(shown, "slower +10.2% 3.2ms Sum/n=1024"))
}
