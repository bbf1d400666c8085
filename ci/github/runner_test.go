//go:build linux && cgo

// Package github has the tests of the actions.
package github

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// kernelgate is the real command, built as the action builds it.
var kernelgate string

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "gh" {
		if gh() != nil {
			os.Exit(1)
		}
		return
	}
	flag.Parse()
	if testing.Short() {
		return // every test needs the command, and building it takes long
	}
	folder, err := os.MkdirTemp("", "kernelgate")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	build := exec.Command("./build.sh", "")
	build.Env, build.Stderr = append(os.Environ(), "RUNNER_TEMP="+folder), os.Stderr
	path, err := build.Output()
	if err != nil {
		panic(err)
	}
	kernelgate = strings.TrimSpace(string(path))
	m.Run()
}

// A runner imitates a self-hosted one, which keeps its folders between jobs.
type runner struct {
	*testing.T
	hub
	workspace, temp string
	env             []string
	context         map[string]string // the values of expressions
}

func newRunner(t *testing.T) *runner {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("the actions need git")
	}
	t.Parallel()
	r := &runner{T: t, hub: hub{Host: "github.test", Head: "c0ffee", Lists: map[string][]object{}}, workspace: t.TempDir(), temp: t.TempDir()}
	self, err := os.Executable()
	require.NoError(t, err)
	require.NoError(t, os.Symlink(self, filepath.Join(r.temp, "gh")))
	r.env = []string{
		"PATH=" + r.temp + ":" + os.Getenv("PATH"), "HUB=" + filepath.Join(r.temp, "hub"), "RUNNER_TEMP=" + r.temp,
		"GITHUB_SERVER_URL=https://github.test", "GITHUB_REPOSITORY=team/kernels", "GITHUB_WORKFLOW=Performance",
		"GITHUB_RUN_ID=99", "GITHUB_SHA=decade", "GITHUB_REF_NAME=main", "GIT_CONFIG_NOSYSTEM=1", "CI=true",
		"KERNELGATE_LOCK_DIR=" + r.temp, "KERNELGATE_CACHE=" + r.temp, "KERNELGATE_PAUSE=0",
	}
	r.context = map[string]string{
		"github.token": "token", "github.event.pull_request.number": "7", "github.event.pull_request.head.sha": r.Head,
		"inputs.binary": kernelgate, "inputs.name": "performance-0", "inputs.base": "",
	}
	return r
}

// leaveEnterpriseServer moves the repository from a server of its own to github.com.
func (r *runner) leaveEnterpriseServer() {
	r.Host = "github.com"
	r.env = append(r.env, "GITHUB_SERVER_URL=https://github.com")
}

// shell runs a script in the workspace. It has to succeed.
func (r *runner) shell(script string) string {
	r.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = r.workspace, append([]string{"KERNELGATE=" + kernelgate}, r.env...)
	output, err := cmd.CombinedOutput()
	require.NoError(r, err, "%s", output)
	return strings.TrimSpace(string(output))
}

const commit = "git add . && git -c user.name=test -c user.email=test@github.test commit -qm change"

// results writes benchmark text of one case.
func (r *runner) results(file, name string, nanoseconds int) {
	var text []byte
	for i := range 20 {
		text = fmt.Appendf(text, "Benchmark%s 1 %d ns/op\n", name, nanoseconds+i)
	}
	require.NoError(r, os.WriteFile(filepath.Join(r.workspace, file), text, 0o600))
}

func (r *runner) read(path string) string {
	text, err := os.ReadFile(path)
	require.NoError(r, err)
	return string(text)
}

// A job is what one use of an action left.
type job struct {
	code         int
	log, summary string
	context      map[string]string
	artifact     []string // the files' names
}

var (
	inputDefault = regexp.MustCompile(`(?m)^  ([\w-]+):\n.*\n    default: "?([^$"\n]*)"?$`)
	expression   = regexp.MustCompile(`(?m)^ {8}(\w+): \$\{\{ (\S+) }}$`)
	stepCommand  = regexp.MustCompile(`run: (.*)`)
)

// use runs the steps of a folder's action.yml, with inputs as key=value. It takes
// every step to be always(), and leaves out those named by skip=.
func (r *runner) use(folder string, inputs ...string) job {
	r.Helper()
	folder, err := filepath.Abs(folder)
	require.NoError(r, err)
	_, err = os.ReadDir(folder) // so that go test's cache sees the scripts change
	require.NoError(r, err)
	steps := strings.Split(r.read(filepath.Join(folder, "action.yml")), "\n    - id: ")
	j := job{context: maps.Clone(r.context)}
	for _, input := range inputDefault.FindAllStringSubmatch(steps[0], -1) {
		if _, ok := j.context["inputs."+input[1]]; !ok {
			j.context["inputs."+input[1]] = input[2]
		}
	}
	for _, input := range inputs {
		key, value, _ := strings.Cut(input, "=")
		j.context["inputs."+key] = value
	}
	require.NoError(r, r.save(filepath.Join(r.temp, "hub")))
	for _, step := range steps[1:] {
		if id, _, _ := strings.Cut(step, "\n"); id != j.context["inputs.skip"] {
			r.step(&j, folder, id, step)
		}
	}
	require.NoError(r, r.load(filepath.Join(r.temp, "hub")))
	return j
}

func (r *runner) step(j *job, folder, id, step string) {
	values := map[string]string{}
	for _, e := range expression.FindAllStringSubmatch(step, -1) {
		value, known := j.context[e[2]]
		require.True(r, known || strings.HasPrefix(e[2], "steps."), "%s has no value", e[2])
		values[e[1]] = value
	}
	if strings.Contains(step, "uses: actions/upload-artifact@") {
		entries, _ := os.ReadDir(values["path"])
		for _, entry := range entries {
			j.artifact = append(j.artifact, entry.Name())
			j.context["steps."+id+".outputs.artifact-url"] = "https://github.test/artifacts/" + values["name"]
		}
		return
	}
	script := stepCommand.FindStringSubmatch(step)[1]
	require.NotContains(r, script, "${{", "a shell would read that text")
	files := r.TempDir()
	output, summary := filepath.Join(files, "output"), filepath.Join(files, "summary")
	cmd := exec.Command("bash", "-eo", "pipefail", "-c", `: >"$GITHUB_OUTPUT" >"$GITHUB_STEP_SUMMARY"; `+script)
	cmd.Dir = r.workspace
	cmd.Env = append([]string{"GITHUB_ACTION_PATH=" + folder, "GITHUB_OUTPUT=" + output, "GITHUB_STEP_SUMMARY=" + summary}, r.env...)
	for name, value := range values {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	log, err := cmd.CombinedOutput()
	if strings.Contains(step, "continue-on-error: true") {
		require.NoError(r, err, "%s", log)
	} else {
		j.code = cmd.ProcessState.ExitCode()
	}
	j.log, j.summary = j.log+string(log), j.summary+r.read(summary)
	for line := range strings.Lines(r.read(output)) {
		key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		j.context["steps."+id+".outputs."+key] = value
	}
}

// commands is the log without the part in which workflow commands were stopped.
func (j job) commands() string {
	before, rest, _ := strings.Cut(j.log, "::stop-commands::")
	token, rest, _ := strings.Cut(rest, "\n")
	_, after, _ := strings.Cut(rest, "\n::"+token+"::\n")
	return before + after
}
