//go:build linux && cgo

package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/internal/testkit/fake"
	"github.com/kernelgate/kernelgate/perf/internal/testkit/standin"
)

func TestMain(m *testing.M) {
	perf.Worker(fake.Family())
	testscript.Main(m, map[string]func(){"kernelgate": func() { Main(fake.Family()) }})
}

// environment has a command measure on the stand-in driver, in folder.
func environment(driver, folder string) []string {
	_ = os.Mkdir(filepath.Join(folder, "baselines"), 0o755) // the command reports its absence
	return []string{
		"KERNELGATE_LIBRARY_PATH=" + driver, "KERNELGATE_LOCK_DIR=" + filepath.Join(folder, "locks"), "KERNELGATE_PAUSE=0",
		"KERNELGATE_BASELINES=" + filepath.Join(folder, "baselines"), "KERNELGATE_CACHE=" + filepath.Join(folder, "cache"),
		"GORACE=atexit_sleep_ms=0",
	}
}

// slow skips a test under -short.
func slow(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("this builds programs, or starts many processes")
	}
}

// quickScripts take a second or less each. Only they run under -short.
var quickScripts = []string{"commit", "compare", "garbage", "impact", "metrics", "names", "plan", "reports", "tune", "usage"}

func scriptFiles(t *testing.T) []string {
	files, err := filepath.Glob("testdata/script/*.txtar")
	require.NoError(t, err)
	if testing.Short() {
		files = nil
		for _, name := range quickScripts {
			files = append(files, "testdata/script/"+name+".txtar")
		}
	}
	return files
}

func TestScripts(t *testing.T) {
	driver := standin.Folder(t)
	here, err := os.Getwd()
	require.NoError(t, err)
	goVariables := []string{"GOCACHE", "GOMODCACHE", "GOFLAGS", "CGO_CFLAGS"}
	goSettings, err := exec.Command("go", append([]string{"env"}, goVariables...)...).Output()
	require.NoError(t, err)
	testscript.Run(t, testscript.Params{
		Files: scriptFiles(t), RequireExplicitExec: true,
		Setup: func(e *testscript.Env) error {
			e.Vars = append(e.Vars, environment(driver, e.WorkDir)...)
			for i, name := range goVariables {
				e.Setenv(name, strings.Split(string(goSettings), "\n")[i])
			}
			e.Setenv("GOFLAGS", e.Getenv("GOFLAGS")+" -ldflags=-s") // without symbols, linking is quicker
			e.Setenv("CLI", here)
			module, err := filepath.Rel(filepath.Join(e.WorkDir, "repo"), filepath.Join(here, "../.."))
			e.Setenv("MODULE_FROM_REPO", module)
			for _, who := range []string{"AUTHOR", "COMMITTER"} {
				e.Vars = append(e.Vars, "GIT_"+who+"_NAME=test", "GIT_"+who+"_EMAIL=test@example.com")
			}
			e.Setenv("CLASS", "baselines/stand-in-not-a-gpu-1sm-2gib")
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "replace": replace, "keeps": keeps, "empty": empty},
	})
}

// exits CODE COMMAND... runs a command that must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// replace FILE OLD NEW edits a file, which must contain OLD.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not contain %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600))
}

// empty FOLDER checks that nothing was written there.
func empty(ts *testscript.TestScript, _ bool, args []string) {
	entries, err := os.ReadDir(ts.MkAbs(args[0]))
	ts.Check(err)
	if len(entries) > 0 {
		ts.Fatalf("%s has %v", args[0], entries)
	}
}
