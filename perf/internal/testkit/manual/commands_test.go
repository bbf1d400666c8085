//go:build linux && cgo

package manual

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheManual(t *testing.T) {
	prepared, files := prepare(t), manual(t)
	helps, flags := prepared.help(t, "kernelgate")
	pages := slices.Concat(files, helps)
	for _, p := range pages {
		if len(p.blocks) > 0 {
			t.Run(strings.ReplaceAll(p.name, "/", " "), func(t *testing.T) {
				t.Parallel()
				follow(t, prepared.fresh(t), p)
			})
		}
	}

	var code, spans []string
	for _, p := range pages {
		spans = append(spans, p.spans...)
		for _, b := range p.blocks {
			code = append(append(code, opening(b.text)), b.commands()...)
		}
	}
	t.Run("every exception is in use", func(t *testing.T) {
		for _, keys := range [][]string{slices.Collect(maps.Keys(exceptions)), slices.Collect(maps.Keys(notRun)), slices.Collect(maps.Keys(printedBy)), drawings, checkedInCI} {
			for _, key := range keys {
				assert.True(t, slices.Contains(code, key), "the manual no longer has %s", key)
			}
		}
	})
	t.Run("commands in the prose parse", func(t *testing.T) {
		for _, span := range slices.Compact(slices.Sorted(slices.Values(spans))) {
			if strings.HasPrefix(span, "kernelgate ") || strings.HasPrefix(span, "make ") {
				assert.Empty(t, prepared.faults(t, span), span)
			}
		}
	})
	t.Run("every flag is explained", func(t *testing.T) {
		explained := strings.Fields(strings.Join(spans, " "))
		for _, flag := range slices.Compact(slices.Sorted(slices.Values(flags))) {
			assert.True(t, slices.Contains(explained, flag), "no page mentions %s", flag)
		}
	})
	t.Run("a wrong command is noticed", func(t *testing.T) {
		for _, wrong := range []string{"srun kernelgate check --nope", "kernelgate chekc", "make nothing", "sbatch ci/absent.sbatch", "sbatch 'open"} {
			assert.NotEmpty(t, prepared.faults(t, wrong), wrong)
		}
		_, code := prepared.run(t, "uname")
		assert.Equal(t, 127, code, "a program that shell.sh does not name ran")
	})
}

// follow does what a page says, from top to bottom.
func follow(t *testing.T, s shell, p page) {
	var printed string
	for _, b := range p.blocks {
		switch b.language {
		case "sh":
			for _, command := range b.commands() {
				printed += try(t, &s, command)
			}
		case "text", "":
			checkOutput(t, s, b.text, printed)
		case "toml", "csv":
			require.NoError(t, os.WriteFile(filepath.Join(s.folder, "example"), []byte(b.text), 0o600))
			s.must(t, readers[b.language])
		case "go", "json", "yaml":
		default:
			t.Errorf("a block is marked %s; commands are marked sh, and their output text", b.language)
		}
	}
}

// readers have the command take a page's example of a file.
var readers = map[string]string{
	"toml": "mkdir -p rules && cp example rules/policy.toml && kernelgate compare old.txt old.txt --baselines rules",
	"csv":  "kernelgate convert example",
}

var (
	assignment = regexp.MustCompile(`^(export )?\w+=[\w=/.,-]*$`)
	outside    = regexp.MustCompile(`(^|[ =<>"'])(/|~|\.\./|\$\{?HOME)`)
)

// try runs a command as the tables say, and returns what it printed.
func try(t *testing.T, s *shell, command string) string {
	how, excepted := exceptions[command]
	if excepted || notRun[command] != "" {
		assert.Empty(t, s.faults(t, command), command)
	}
	if notRun[command] != "" {
		return ""
	}
	script := strings.NewReplacer(how.swap...).Replace(command)
	if assignment.MatchString(script) {
		s.variables += script + "\n"
	}
	if !assert.NotRegexp(t, outside, script, "a command that leaves the scratch folder needs an exception") {
		return ""
	}
	if how.before != "" {
		s.must(t, narrow(script)+how.before)
	}
	output, code := s.run(t, narrow(script)+script)
	assert.Equal(t, how.code, code, "%s\n%s", command, output)
	if how.prints != "" {
		assert.Regexp(t, how.prints, output, command)
	}
	return output
}

// opening names a block by its first three words.
func opening(text string) string {
	all := strings.Fields(text)
	return strings.Join(all[:min(len(all), 3)], " ")
}

var figure = regexp.MustCompile(`\d+`)

// checkOutput looks for each line that a page shows in what its commands printed.
// Columns may be wider or narrower, since a page can leave rows out.
func checkOutput(t *testing.T, s shell, shown, printed string) {
	first := opening(shown)
	if slices.Contains(drawings, first) || slices.Contains(checkedInCI, first) {
		return
	}
	source, special := printedBy[first]
	if special {
		var code int
		printed, code = s.run(t, source.script)
		assert.Equal(t, source.code, code, printed)
	}
	plain := func(text string) (lines []string) {
		if source.otherFigures {
			text = figure.ReplaceAllString(text, "N")
		}
		for line := range strings.Lines(text) {
			lines = append(lines, strings.Join(strings.Fields(line), " "))
		}
		return lines
	}
	got := plain(printed)
	absent := slices.DeleteFunc(plain(shown), func(line string) bool { return line == "" || slices.Contains(got, line) })
	assert.Empty(t, absent, "the page shows lines that are not among these:\n%s", printed)
}
