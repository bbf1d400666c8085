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
	variables string // the assignments that the page has made so far, which each later command repeats
}

// interfering matches the variables of the test's own environment that would change what a command does.
var interfering = regexp.MustCompile(`^(KERNELGATE_|GIT_|MAKE|MFLAGS=|FLAGS=|CI=)`)

// prepare builds the real command, and a folder with every input that the manual names.
func prepare(t *testing.T) shell {
	checkout, err := filepath.Abs(root)
	require.NoError(t, err)
	functions, err := filepath.Abs("testdata/shell.sh")
	require.NoError(t, err)
	env := slices.DeleteFunc(os.Environ(), interfering.MatchString)
	env = append(env,
		"BASH_ENV=",
		"FUNCTIONS="+functions,
		"CHECKOUT="+checkout,
		"PROGRAMS="+t.TempDir(),
		"KERNELGATE_LIBRARY_PATH="+standin.Folder(t),
	)
	s := shell{folder: t.TempDir(), env: env}
	require.NoError(t, os.CopyFS(s.folder, os.DirFS("testdata/folder")))
	s.must(t, `. "${FUNCTIONS%/*}/prepare.sh"`)
	return s
}

// inCopy returns a shell that works in its own copy of the folder.
func (s shell) inCopy(t *testing.T) shell {
	from := s.folder
	s.folder = t.TempDir()
	require.NoError(t, os.CopyFS(s.folder, os.DirFS(from)))
	return s
}

// run runs a script. It returns standard output and standard error together, and the
// exit code of the first command that fails.
func (s shell) run(t *testing.T, script string) (output string, code int) {
	cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", `. "$FUNCTIONS"`+"\n"+s.variables+script)
	cmd.Dir = s.folder
	cmd.Env = s.env
	text, err := cmd.CombinedOutput()
	require.NotNil(t, cmd.ProcessState, "%v", err)
	return string(text), cmd.ProcessState.ExitCode()
}

// must is run for a script that has to succeed.
func (s shell) must(t *testing.T, script string) string {
	t.Helper()
	output, code := s.run(t, script)
	require.Zero(t, code, "%s\n%s", script, output)
	return output
}

var (
	// invocation finds the arguments of kernelgate, and makeTarget those of make.
	invocation = regexp.MustCompile(`(?:^|[ (]|\.build/)kernelgate ((?:'[^']*'|"[^"]*"|[^|&;<>()'"$])+)`)
	makeTarget = regexp.MustCompile(`^make ((?:'[^']*'|[^|&;<>()'"$])+)$`)
	ourFile    = regexp.MustCompile(`\bci/[\w./-]+\.\w+`)
)

// mistakesIn checks a command without running it: its syntax, kernelgate's flags, make's
// target, and the files of the repository that it names. It returns the error messages.
func (s shell) mistakesIn(t *testing.T, command string) (found []string) {
	scripts := []string{"set -n\n" + command}
	for _, match := range invocation.FindAllStringSubmatch(command, -1) {
		flags, _, _ := strings.Cut(match[1], " -- ")
		scripts = append(scripts, `"$PROGRAMS/kernelgate" `+flags+" --help")
	}
	if match := makeTarget.FindStringSubmatch(command); match != nil {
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

// The parts of a command's help.
var (
	examples    = regexp.MustCompile(`(?s)\nExamples:\n(.*?)\n\n`)
	subcommands = regexp.MustCompile(`(?s)\nAvailable Commands:\n(.*?)\n\n`)
	listedFlag  = regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[\w-]+)`)
)

// help returns a page for the help of a command and of each of its subcommands,
// and the flags that they list.
func (s shell) help(t *testing.T, command string) (pages []page, flags []string) {
	text := s.must(t, command+" --help")
	p := page{name: command + " --help"}
	if match := examples.FindStringSubmatch(text); match != nil {
		p.blocks = []block{{"sh", match[1]}}
	}
	pages = []page{p}
	for _, match := range listedFlag.FindAllStringSubmatch(text, -1) {
		flags = append(flags, match[1])
	}
	if match := subcommands.FindStringSubmatch(text); match != nil {
		for line := range strings.Lines(match[1]) {
			morePages, moreFlags := s.help(t, command+" "+strings.Fields(line)[0])
			pages = append(pages, morePages...)
			flags = append(flags, moreFlags...)
		}
	}
	return pages, flags
}
