//go:build linux && cgo

package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/testkit/standin"
)

// A shell runs commands in a scratch folder, with what testdata/shell.sh defines.
type shell struct {
	folder    string
	env       []string
	variables string // the page's assignments so far
}

// prepare builds the real command, and a folder with every input that the manual names.
func prepare(t *testing.T) shell {
	checkout, err := filepath.Abs(root)
	require.NoError(t, err)
	functions, err := filepath.Abs("testdata/shell.sh")
	require.NoError(t, err)
	s := shell{folder: t.TempDir(), env: slices.DeleteFunc(os.Environ(), regexp.MustCompile(`^(KERNELGATE_|GIT_|MAKE|MFLAGS=|FLAGS=|CI=)`).MatchString)}
	s.env = append(s.env, "BASH_ENV=", "FUNCTIONS="+functions, "CHECKOUT="+checkout, "PROGRAMS="+t.TempDir(), "KERNELGATE_LIBRARY_PATH="+standin.Folder(t))
	require.NoError(t, os.CopyFS(s.folder, os.DirFS("testdata/folder")))
	s.must(t, `. "${FUNCTIONS%/*}/prepare.sh"`)
	return s
}

// fresh returns a shell in a copy of the folder.
func (s shell) fresh(t *testing.T) shell {
	from := s.folder
	s.folder = t.TempDir()
	require.NoError(t, os.CopyFS(s.folder, os.DirFS(from)))
	return s
}

// run returns both streams, and the exit code of the first command that fails.
func (s shell) run(t *testing.T, script string) (output string, code int) {
	cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", `. "$FUNCTIONS"`+"\n"+s.variables+script)
	cmd.Dir, cmd.Env = s.folder, s.env
	text, err := cmd.CombinedOutput()
	require.NotNil(t, cmd.ProcessState, "%v", err)
	return string(text), cmd.ProcessState.ExitCode()
}

func (s shell) must(t *testing.T, script string) string {
	t.Helper()
	output, code := s.run(t, script)
	require.Zero(t, code, "%s\n%s", script, output)
	return output
}

var (
	invocation = regexp.MustCompile(`(?:^|[ (]|\.build/)kernelgate ((?:'[^']*'|"[^"]*"|[^|&;<>()'"$])+)`)
	target     = regexp.MustCompile(`^make ((?:'[^']*'|[^|&;<>()'"$])+)$`)
	ourFile    = regexp.MustCompile(`\bci/[\w./-]+\.\w+`)
)

// faults checks a command without running it: its syntax, kernelgate's flags, make's
// target, and the files of the repository that it names.
func (s shell) faults(t *testing.T, command string) (found []string) {
	scripts := []string{"set -n\n" + command}
	for _, match := range invocation.FindAllStringSubmatch(command, -1) {
		flags, _, _ := strings.Cut(match[1], " -- ")
		scripts = append(scripts, `"$PROGRAMS/kernelgate" `+flags+" --help")
	}
	if match := target.FindStringSubmatch(command); match != nil {
		scripts = append(scripts, "make --dry-run "+match[1])
	}
	for _, file := range ourFile.FindAllString(command, -1) {
		scripts = append(scripts, `ls "$CHECKOUT"/`+file)
	}
	for _, script := range scripts {
		if output, code := s.run(t, script); code != 0 {
			found = append(found, output)
		}
	}
	return found
}

var examples, subcommands = regexp.MustCompile(`(?s)\nExamples:\n(.*?)\n\n`), regexp.MustCompile(`(?s)\nAvailable Commands:\n(.*?)\n\n`)

// help returns a page for a command and for each below it, and the flags that they list.
func (s shell) help(t *testing.T, command string) (pages []page, flags []string) {
	text := s.must(t, command+" --help")
	p := page{name: command + " --help"}
	if match := examples.FindStringSubmatch(text); match != nil {
		p.blocks = []block{{"sh", match[1]}}
	}
	pages = []page{p}
	for _, match := range regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[\w-]+)`).FindAllStringSubmatch(text, -1) {
		flags = append(flags, match[1])
	}
	if match := subcommands.FindStringSubmatch(text); match != nil {
		for line := range strings.Lines(match[1]) {
			morePages, moreFlags := s.help(t, command+" "+strings.Fields(line)[0])
			pages, flags = append(pages, morePages...), append(flags, moreFlags...)
		}
	}
	return pages, flags
}
