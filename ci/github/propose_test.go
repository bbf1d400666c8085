//go:build linux && cgo

package github

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (r *runner) record(class string, nanoseconds int) {
	r.results("results.txt", "Scale/n=8", nanoseconds)
	r.shell("$KERNELGATE record --from results.txt --class " + class)
}

// withBaselines has a clone whose main branch has the classes a100 and h100.
func withBaselines(t *testing.T) *runner {
	r := newRunner(t)
	r.record("a100", 1000)
	r.record("h100", 1000)
	r.shell(`git init -qb main && git init -q --bare $RUNNER_TEMP/origin && git remote add origin $RUNNER_TEMP/origin
		` + commit + " && git push -q origin main")
	return r
}

func TestARefreshKeepsOnePullRequestWithTheDiff(t *testing.T) {
	r := withBaselines(t)
	r.add(pulls, object{"head": "feature", "body": "Another change."})
	j := r.use("propose")
	require.Zero(t, j.code, j.log)
	assert.Equal(t, "No baseline changed.\n", j.summary)
	require.Len(t, r.Lists[pulls], 1)

	r.record("a100", 2000)
	r.record("l40", 1000)
	r.shell("echo '# edited' >baselines/policy.toml && git add .")
	j = r.use("propose")
	require.Zero(t, j.code, j.log)
	require.Len(t, r.Lists[pulls], 2)
	assert.Subset(t, r.Lists[pulls][1], object{"head": "kernelgate/baselines", "base": "main", "title": "Refresh the baselines"})
	assert.Regexp(t, "(?s)## `a100`.*slower.*Scale/n=8.*## `l40`\n\n.*first baseline", r.Lists[pulls][1]["body"])
	assert.NotContains(t, r.Lists[pulls][1]["body"], "h100")
	changed := func() []string {
		return strings.Fields(r.shell("git -C $RUNNER_TEMP/origin diff --name-only main kernelgate/baselines -- . ':!*/environment.csv'"))
	}
	assert.Equal(t, []string{"baselines/a100/scale.csv", "baselines/l40/scale.csv"}, changed())

	r.shell("git reset -q --hard origin/main")
	r.record("h100", 500)
	j = r.use("propose")
	require.Zero(t, j.code, j.log)
	require.Len(t, r.Lists[pulls], 2)
	assert.Equal(t, "Another change.", r.Lists[pulls][0]["body"])
	assert.Regexp(t, "(?s)^[^#]*## `h100`.*faster", r.Lists[pulls][1]["body"])
	assert.Equal(t, []string{"baselines/h100/scale.csv"}, changed())
}

func TestARefreshProposesAModulesFirstBaseline(t *testing.T) {
	r := withBaselines(t)
	r.leaveEnterpriseServer()
	r.shell("$KERNELGATE record --from results.txt --class a100 --baselines module/baselines")
	j := r.use("propose", "baselines=module/baselines")
	require.Zero(t, j.code, j.log)
	assert.Regexp(t, "## `a100`\n\n.*first baseline", r.Lists[pulls][0]["body"])
}

func TestARefreshOfManyClassesFitsItsPullRequest(t *testing.T) {
	r := withBaselines(t)
	r.record("a100", 2000)
	r.record("h100", 2000)
	r.shell(fmt.Sprintf(`printf '#!/bin/sh\necho %s\n' >long && chmod +x long`, strings.Repeat("x", 59_000)))
	j := r.use("propose", "binary=./long")
	require.Zero(t, j.code, j.log)
	assert.Regexp(t, "## `a100`\n\nx+\n\n## `h100`\n\n.*does not fit", r.Lists[pulls][0]["body"])
	assert.Greater(t, len(j.summary), 2*59_000)
}

func TestARefreshPushesNothingThatIsWrong(t *testing.T) {
	r := withBaselines(t)
	before := r.shell("git ls-remote origin")
	r.record("a100", 2000)
	j := r.use("propose", "branch=main")
	assert.Equal(t, 2, j.code)
	assert.Contains(t, j.log, "which this run is on")

	r.shell("echo damaged >>baselines/a100/scale.csv")
	j = r.use("propose")
	assert.Equal(t, 2, j.code)
	assert.Contains(t, j.log, "scale.csv")
	assert.Equal(t, before, r.shell("git ls-remote origin"))
	assert.Empty(t, r.Lists[pulls])
}
