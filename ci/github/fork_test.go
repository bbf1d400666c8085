//go:build linux && cgo

package github

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const isFork = "github.event.pull_request.head.repo.full_name != github.repository"

var tokenVariable = regexp.MustCompile(`(\w+): \$\{\{ github.token }}`)

// firstStep runs that of pull-request.yml, as for a fork, after these reviews of the run.
func (r *runner) firstStep(history ...object) (log string, err error) {
	r.Helper()
	step := strings.Split(r.read("workflows/pull-request.yml"), "\n      - ")[1]
	require.Contains(r, step, "if: "+isFork+"\n")
	_, script, found := strings.Cut(step, "run: |\n")
	require.True(r, found, "the first step is no script")

	r.Lists[reviews] = history
	require.NoError(r, r.save(filepath.Join(r.temp, "hub")))
	cmd := exec.Command("bash", "-eo", "pipefail", "-c", script)
	cmd.Env = append([]string{"GITHUB_RUN_ATTEMPT=2"}, r.env...) // waiting for the repository's approval was attempt 1
	for _, match := range tokenVariable.FindAllStringSubmatch(step, -1) {
		cmd.Env = append(cmd.Env, match[1]+"=token")
	}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func review(state, environment string) object {
	return object{"state": state, "environments": []object{{"name": environment}}}
}

func TestAForkIsCheckedOutOnlyAfterAReview(t *testing.T) {
	r := newRunner(t)
	const environment = "gpu-for-forks"
	workflow := r.read("workflows/pull-request.yml")
	assert.Contains(t, workflow, "\n    environment: ${{ "+isFork+" && '"+environment+"' || '' }}\n")
	assert.NotRegexp(t, `always\(|failure\(|cancelled\(|continue-on-error`, workflow, "the first step must stop the others")

	for name, history := range map[string][]object{
		"the environment has no reviewers": nil,
		"the review was a rejection":       {review("rejected", environment)},
		"another environment was approved": {review("approved", environment+"-2")},
	} {
		log, err := r.firstStep(history...)
		require.Error(t, err, name)
		assert.Regexp(t, `^::error::Not measured.*required reviewers`, log, name)
	}

	approval := review("approved", environment)
	log, err := r.firstStep(approval)
	require.NoError(t, err, log)
	r.leaveEnterpriseServer()
	log, err = r.firstStep(approval)
	require.NoError(t, err, log)

	r.Host = "elsewhere.test"
	_, err = r.firstStep(approval)
	require.Error(t, err, "gh failed, so nothing is known")
}
