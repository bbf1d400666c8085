//go:build linux && cgo

package github

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// compare uses the action on a case that took 1000 ns before.
func (r *runner) compare(nanoseconds int, inputs ...string) job {
	r.results("old.txt", "Scale/n=8", 1000)
	r.results("new.txt", "Scale/n=8", nanoseconds)
	return r.use(".", append([]string{"command=compare", "args=old.txt\n  new.txt\n"}, inputs...)...)
}

// comment returns the body of the only one.
func (r *runner) comment() string {
	r.Helper()
	require.Len(r, r.Lists[comments], 1)
	return r.Lists[comments][0]["body"].(string)
}

func assertRegression(t *testing.T, j job) {
	t.Helper()
	assert.Equal(t, 1, j.code, j.log)
	assert.Equal(t, "1", j.context["steps.gate.outputs.exit-code"])
	assert.Regexp(t, `(?is)regression.*Scale/n=8`, j.summary)
	assert.Regexp(t, `(?m)^::error.*Scale/n=8`, j.commands())
	assert.Equal(t, []string{"log.txt", "report.html", "report.json", "report.md", "report.xml"}, j.artifact)
}

func TestOneCommentFollowsTheVerdict(t *testing.T) {
	r := newRunner(t)
	j := r.compare(2000)
	assertRegression(t, j)
	assert.Contains(t, r.comment(), j.summary)
	assert.Contains(t, j.summary, "c0ffee · [log](https://github.test/team/kernels/actions/runs/99)"+
		" · [artifact](https://github.test/artifacts/kernelgate-performance-0)")

	j = r.compare(1000)
	assert.Zero(t, j.code, j.log)
	assert.NotContains(t, j.commands(), "::error")
	assert.Contains(t, r.comment(), j.summary)
	assert.NotRegexp(t, `(?i)regression`, r.comment())

	r.results("other.txt", "Other", 1000)
	j = r.compare(1000, "args=old.txt other.txt")
	assert.Equal(t, 3, j.code, j.log)
	assert.Contains(t, r.comment(), "missing")
}

// The other tests are on a GitHub Enterprise Server.
func TestTheCommentOnGitHubsOwnServer(t *testing.T) {
	r := newRunner(t)
	r.leaveEnterpriseServer()
	j := r.compare(2000)
	assert.Contains(t, r.comment(), j.summary)
}

func TestEachJobFindsItsOwnCommentOnAnyPage(t *testing.T) {
	r := newRunner(t)
	r.compare(1000, "name=a100")
	green := r.comment()
	r.Lists[comments] = nil
	r.add(comments, object{"user": object{"login": "somebody"}, "body": green})
	r.add(comments, object{"user": nil, "body": green})
	r.add(comments, object{"user": object{"login": bot}, "body": "Another workflow quotes:\n" + green})
	for range 70 {
		r.add(comments, object{"user": object{"login": "somebody"}, "body": "A remark."})
	}
	others := fmt.Sprint(r.Lists[comments])

	r.compare(1000, "name=a100")
	h100 := r.compare(1000, `name=h100 "sxm"/80`)
	a100 := r.compare(2000, "name=a100")
	require.Len(t, r.Lists[comments], 75)
	assert.Equal(t, others, fmt.Sprint(r.Lists[comments][:73]))
	assert.Contains(t, r.Lists[comments][73]["body"], a100.summary)
	assert.Contains(t, r.Lists[comments][74]["body"], h100.summary)
	assert.Equal(t, "kernelgate-h100--sxm--80", h100.context["steps.gate.outputs.artifact"])
}

func TestABrokenRunReplacesAGreenComment(t *testing.T) {
	r := newRunner(t)
	for _, broken := range []struct {
		inputs []string
		code   int
		cause  string
	}{
		{[]string{"args=old.txt absent.txt"}, 2, "absent.txt"},
		{[]string{"args=old.txt $(echo)*.txt"}, 2, "$(echo)*.txt"},
		{[]string{"args=--help"}, 2, "exit code 2"},
		{[]string{"binary=absent"}, 2, "no executable file"},
		{[]string{"binary=false"}, 1, "exit code 1"},
		{[]string{"working-directory=absent"}, 2, "absent"},
		{[]string{"command=ab", "base=decade^"}, 2, "fetch-depth: 0"},
	} {
		require.Zero(t, r.compare(1000).code)
		j := r.compare(1000, broken.inputs...)
		assert.Equal(t, broken.code, j.code, j.log)
		assert.Regexp(t, `^<!--.*-->\n### ERROR`, r.comment())
		assert.Contains(t, r.comment(), broken.cause)
		assert.Contains(t, r.comment(), j.summary)
		assert.Regexp(t, `^::error .*no report.*\n$`, j.commands())
		assert.Equal(t, []string{"log.txt"}, j.artifact)
	}

	r.compare(1000)
	r.compare(1000, "skip=gate") // as when the job is cancelled
	assert.Regexp(t, `^<!--.*-->\n### ERROR`, r.comment())
}

func TestAReadOnlyTokenStillReports(t *testing.T) {
	r := newRunner(t)
	r.ReadOnly = true
	j := r.compare(2000)
	assertRegression(t, j)
	assert.Regexp(t, `(?m)^::warning .*pull-requests: write`, j.commands())
	assert.Zero(t, r.compare(1000).code)
	assert.Empty(t, r.Lists[comments])
}

func TestARunnerWithoutGhStillReports(t *testing.T) {
	r := newRunner(t)
	folder := t.TempDir()
	for name := range strings.FieldsSeq("bash cat dirname mktemp od realpath rm sed tail tee tr") {
		path, err := exec.LookPath(name)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, filepath.Join(folder, name)))
	}
	r.env = append(r.env, "PATH="+folder)
	j := r.compare(2000)
	assertRegression(t, j)
	assert.Regexp(t, `(?m)^::warning .*lacks gh`, j.commands())
	assert.Contains(t, r.compare(1000, "binary=").summary, "needs Go")
}

func TestRunsThatLeaveTheCommentAlone(t *testing.T) {
	r := newRunner(t)
	assertRegression(t, r.compare(2000, "comment=false"))
	r.Head = "newer"
	assertRegression(t, r.compare(2000))
	r.context["github.event.pull_request.number"], r.context["github.event.pull_request.head.sha"] = "", ""
	j := r.compare(2000)
	assertRegression(t, j)
	assert.NotContains(t, j.commands(), "::warning")
	assert.Contains(t, j.summary, "decade")
	assert.Empty(t, r.Lists[comments])
}

// Neither run gets as far as measuring, and each says which baseline stopped it.
func TestAChangeIsJudgedByItsTargetsBaseline(t *testing.T) {
	r := newRunner(t)
	r.results("results.txt", "Scale/n=8", 1000)
	r.shell("git init -q && mkdir module")
	for _, device := range []string{"Target", "Change"} {
		r.shell(`cd module && rm -rf baselines && (echo device: ` + device + `; cat ../results.txt) |
			$KERNELGATE record --class runner --from - && ` + commit)
	}
	for base, device := range map[string]string{"": "Change", r.shell("git rev-parse HEAD") + "^": "Target"} {
		j := r.use(".", "args=--backend cpu --class runner", "working-directory=module", "base="+base)
		assert.Equal(t, 3, j.code, j.log)
		assert.Regexp(t, `(?m)^::error.*other hardware.*"`+device+`"`, j.commands())
	}
}
