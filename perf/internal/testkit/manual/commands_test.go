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
	if testing.Short() {
		t.Skip("it builds the command, and runs every example")
	}
	prepared := prepare(t)
	helpPages, flags := prepared.help(t, "kernelgate")
	pages := slices.Concat(readManual(t), helpPages)
	for _, p := range pages {
		if len(p.blocks) == 0 {
			continue
		}
		t.Run(strings.ReplaceAll(p.name, "/", " "), func(t *testing.T) {
			t.Parallel()
			follow(t, prepared.inCopy(t), p)
		})
	}

	var spans []string
	for _, p := range pages {
		spans = append(spans, p.spans...)
	}
	t.Run("every exception is in use", func(t *testing.T) {
		present := commandsAndOpenings(pages)
		for _, key := range exceptionKeys() {
			assert.True(t, slices.Contains(present, key), "the manual no longer has %s", key)
		}
	})
	t.Run("commands in the prose parse", func(t *testing.T) {
		t.Parallel()
		for _, span := range distinct(spans) {
			if strings.HasPrefix(span, "kernelgate ") || strings.HasPrefix(span, "make ") {
				assert.Empty(t, prepared.mistakesIn(t, span), span)
			}
		}
	})
	t.Run("every flag is explained", func(t *testing.T) {
		mentioned := strings.Fields(strings.Join(spans, " "))
		for _, flag := range distinct(flags) {
			assert.True(t, slices.Contains(mentioned, flag), "no page mentions %s", flag)
		}
	})
	t.Run("a wrong command is noticed", func(t *testing.T) {
		wrongCommands := []string{
			"srun kernelgate check --nope",
			"kernelgate chekc",
			"make nothing",
			"sbatch ci/absent.sbatch",
			"sbatch 'open",
		}
		for _, wrong := range wrongCommands {
			assert.NotEmpty(t, prepared.mistakesIn(t, wrong), wrong)
		}
		_, code := prepared.run(t, "uname")
		assert.Equal(t, 127, code, "a program that shell.sh does not name ran")
	})
}

func distinct(texts []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}

// commandsAndOpenings lists everything in the pages that an exception can refer to.
func commandsAndOpenings(pages []page) []string {
	var all []string
	for _, p := range pages {
		for _, b := range p.blocks {
			all = append(all, opening(b.text))
			all = append(all, b.commands()...)
		}
	}
	return all
}

// exceptionKeys lists the commands and openings that exceptions_test.go refers to.
func exceptionKeys() []string {
	keys := slices.Concat(approximate, formulas, checkedInCI)
	keys = slices.AppendSeq(keys, maps.Keys(exceptions))
	keys = slices.AppendSeq(keys, maps.Keys(notRun))
	return slices.AppendSeq(keys, maps.Keys(printedBy))
}

// follow does what a page says, from top to bottom.
func follow(t *testing.T, s shell, p page) {
	var printed string // by the commands since the last block of output
	for _, b := range p.blocks {
		switch b.language {
		case "sh":
			for _, command := range b.commands() {
				printed += try(t, &s, command)
			}
		case "text", "":
			checkOutput(t, s, b.text, printed)
			printed = ""
		case "toml", "csv":
			s.save(t, "example", b.text)
			s.must(t, readers[b.language])
		case "go":
			if match := pathComment.FindStringSubmatch(b.text); match != nil {
				s.save(t, match[1], b.text)
			}
		case "json", "yaml", "mermaid":
		default:
			t.Errorf("a block is marked %s; commands are marked sh, and their output text", b.language)
		}
	}
}

// save writes a file in the shell's folder.
func (s shell) save(t *testing.T, name, text string) {
	require.NoError(t, os.WriteFile(filepath.Join(s.folder, name), []byte(text), 0o600))
}

// readers are scripts, by language, that have the command read the file named example.
// A policy stays in rules/ for the page's later commands, with waivers that never expire.
var readers = map[string]string{
	"toml": `mkdir -p rules
		sed 's/^expires = [0-9]*/expires = 2999/' example >rules/policy.toml
		kernelgate compare old.txt old.txt --baselines rules`,
	"csv": "kernelgate convert example",
}

var (
	// pathComment is the first line of a block of Go that the reader is to save.
	pathComment = regexp.MustCompile(`^// ([\w/]+\.go)\n`)
	assignment  = regexp.MustCompile(`^(export )?\w+=[\w=/.,-]*$`)
	outsidePath = regexp.MustCompile(`(^|[ =<>"'])(/|~|\.\./|\$\{?HOME)`)
)

// try runs one of a page's commands, with any exception that it has, and returns what it printed.
func try(t *testing.T, s *shell, command string) string {
	how, hasException := exceptions[command]
	_, onlyParsed := notRun[command]
	if hasException || onlyParsed {
		assert.Empty(t, s.mistakesIn(t, command), command)
	}
	if onlyParsed {
		return ""
	}
	script := strings.NewReplacer(how.swap...).Replace(command)
	if assignment.MatchString(script) {
		s.variables += script + "\n"
	}
	if !assert.NotRegexp(t, outsidePath, script, "a command that leaves the scratch folder needs an exception") {
		return ""
	}
	settings := narrowingFor(script)
	if how.before != "" {
		s.must(t, settings+how.before)
	}
	output, code := s.run(t, settings+script)
	assert.Equal(t, how.code, code, "%s\n%s", command, output)
	if how.prints != "" {
		assert.Regexp(t, how.prints, output, command)
	}
	return output
}
