package report_test

import (
	"encoding/json"
	"encoding/xml"
	"flag"
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/report"
)

// TestMain sets defaults that the command line can change, unless it has -short.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // rapid defines these flags
	_ = flag.Set("rapid.checks", "25")
	flag.Parse()
	if testing.Short() {
		_ = flag.Set("rapid.checks", "5")
	}
	os.Exit(m.Run())
}

var troubles = []string{
	"`", "```", "~~~", "|", `\`, `\|`, " ", "\n", "\r", "\t", "\x1b[2J", "\u009b", "\u202e", "\u2028", "\u034f", "\xff", "\x00", "\ufffe", "é", "word",
	"@kim", "#12", "GH-12", "deadbeef", "www.example.invalid", "https://example.invalid", "[a](b)", "![a](b)", "<i>", "</details>", "<!--", "&lt;", "]]>",
	"*a*", "_a_", "$a$", "1.", "- ", "---", "> ", "::error::", "##[", "#", "%0A", ",", `"`, "[[ATTACHMENT|a]]",
}

var troublesome = rapid.Custom(func(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(troubles), rapid.StringN(0, 3, -1)), 1, 8).Draw(t, "parts"), "")
})

var (
	tag        = regexp.MustCompile(`<[^>]*>`)
	codeTag    = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)
	obeyed     = regexp.MustCompile(`(?m)^[\s\pZ]*::|##\[|[^\n\pL\pM\pN\pP\pS\p{Zs}]`)
	annotation = regexp.MustCompile(`^::(notice|warning|error) title=[^:,\r]*::[^\r]*\n$`)
)

// asShown returns the elements of Markdown, and the text outside its code.
func asShown(t require.TestingT, markdown string) (elements []string, text string) {
	var page strings.Builder
	require.NoError(t, goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown), &page))
	outside := codeTag.ReplaceAllString(page.String(), "")
	return tag.FindAllString(outside, -1), tag.ReplaceAllString(outside, " ")
}

func staysText(t require.TestingT, text string, formats ...string) {
	harmless := saying("word")
	for i, v := range saying(text) {
		for _, format := range formats {
			out := write(t, v, format)
			require.True(t, utf8.ValidString(out), format)
			if format != "github" {
				require.Empty(t, obeyed.FindString(out), format)
			}
			switch format {
			case "json":
				var got report.JSONReport
				require.NoError(t, json.Unmarshal([]byte(out), &got))
				require.Equal(t, []string{string([]rune(text))}, got.Notes)
			case "junit":
				cases := junitCases(t, out)
				require.Len(t, cases, strings.Count(write(t, harmless[i], format), "<testcase "))
				require.NotContains(t, out, "[[ATTACHMENT|")
			case "markdown":
				want, _ := asShown(t, write(t, harmless[i], format))
				got, outside := asShown(t, out)
				require.Equal(t, want, got, out)
				require.NotRegexp(t, `[@#$|<]|GH-12|deadbeef|example`, outside)
			case "html":
				require.Equal(t, strings.Count(write(t, harmless[i], format), "<"), strings.Count(out, "<"))
			case "github":
				require.Equal(t, strings.Count(write(t, harmless[i], format), "\n"), strings.Count(out, "\n"))
				for line := range strings.Lines(out) {
					require.Regexp(t, annotation, line)
					require.NotContains(t, line, "##[")
				}
				require.Equal(t, report.MaxAnnotations, strings.Count(out, "\n::error "))
			}
		}
	}
}

// junitCases returns each case's outcome, by its class and name.
func junitCases(t require.TestingT, text string) map[string]string {
	var file struct {
		Cases []struct {
			Class    string                       `xml:"classname,attr"`
			Name     string                       `xml:"name,attr"`
			Children []struct{ XMLName xml.Name } `xml:",any"`
		} `xml:"testsuite>testcase"`
	}
	require.NoError(t, xml.Unmarshal([]byte(text), &file))
	cases := map[string]string{}
	for _, c := range file.Cases {
		cases[c.Class+" "+c.Name] = c.Children[0].XMLName.Local
	}
	return cases
}

func TestUsersTextStaysText(t *testing.T) {
	t.Parallel()
	staysText(t, strings.Join(troubles, ""), report.Names()...)
	for _, start := range []string{"::error::x", "\u00a0::error::x", "```", "1. x"} {
		staysText(t, start, "text", "benchstat", "markdown")
	}
	rapid.Check(t, func(t *rapid.T) {
		staysText(t, troublesome.Draw(t, "text")+"x", "markdown", rapid.SampledFrom(report.Names()).Draw(t, "format"))
	})
}

func TestMarkdownFitsAComment(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(troublesome.Draw(t, "text"), rapid.SampledFrom([]int{1, 30, 1000}).Draw(t, "times"))
		v := rapid.SampledFrom(saying(text)).Draw(t, "view")
		report.Enlarge(v)
		require.Less(t, len(write(t, v, "markdown")), report.MarkdownLimit)
	})
}

func TestMarkdownLeavesOutTheLeastAndCountsIt(t *testing.T) {
	t.Parallel()
	const n = 100_000
	r := &gate.Report{Verdict: gate.Regression}
	for i := range n {
		change := float64(i) / n
		r.Cases = append(r.Cases, gate.Case{
			ID: result.ID{Name: fmt.Sprint("Case", i)}, Verdict: []gate.Verdict{gate.Same, gate.Slower}[i%2],
			Comparison: &gate.Comparison{Change: change, High: math.Inf(1)},
		})
	}
	out := write(t, report.Of(r), "markdown")
	assert.Less(t, len(out), report.MarkdownLimit)
	rows := regexp.MustCompile("`Case(\\d+)`").FindAllStringSubmatch(out, -1)
	require.Greater(t, len(rows), 100)
	for i, row := range rows {
		require.Equal(t, strconv.Itoa(n-1-2*i), row[1])
	}
	assert.Contains(t, out, fmt.Sprintf("_%d more left out", n/2-len(rows)))
	assert.Contains(t, out, fmt.Sprintf("_%d more left out", n/2))
}
