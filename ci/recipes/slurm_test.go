//go:build linux

// Package recipes tests the Slurm recipe without a cluster. try-slurm.sh uses a real one.
package recipes

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// batch runs a stage on three nodes. It returns the exit code, and a line for each call of
// kernelgate, which always succeeds: the node, if any, and the command.
func batch(t *testing.T, stage, down string) (code int, calls string) {
	folder := t.TempDir()
	for name, script := range map[string]string{
		"srun":       read(t, "testdata/srun.sh"),
		"scontrol":   "#!/bin/sh\nprintf '%s\\n' a b c\n",
		"kernelgate": "#!/bin/sh\necho \"$KERNELGATE_HOST:$1\" >>calls\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(script), 0o700))
	}
	cmd := exec.Command("bash", "-c", read(t, "fleet.sbatch"), "fleet.sbatch", stage, "results")
	cmd.Dir = folder
	cmd.Env = []string{
		"PATH=" + folder + ":" + os.Getenv("PATH"), "DOWN=" + down,
		"SLURM_JOB_ID=1", "SLURM_JOB_NODELIST=a,b,c", "SLURM_JOB_NUM_NODES=3",
	}
	output, _ := cmd.CombinedOutput()
	t.Logf("%s", output)
	return cmd.ProcessState.ExitCode(), read(t, filepath.Join(folder, "calls"))
}

func TestASlowNodeIsAwaited(t *testing.T) {
	code, calls := batch(t, "after", "")
	assert.Zero(t, code)
	assert.Equal(t, "a:upgrade\nb:upgrade\nc:upgrade\n:upgrade\n", calls)
}

func TestTheJobOutlivesANodeAndDoesNotPassWithoutIt(t *testing.T) {
	assert.Contains(t, read(t, "fleet.sbatch"), "\n#SBATCH --no-kill\n")
	_, calls := batch(t, "run", "b")
	assert.Equal(t, "a:run\nc:run\n:fleet\n", calls)
	for _, stage := range []string{"before", "after"} {
		code, _ := batch(t, stage, "b")
		assert.Equal(t, 3, code, stage)
	}
}

// Slurm allocates no GPUs unless it is asked, and kernelgate would then measure the CPUs.
func TestTheManualsJobsAskForGPUs(t *testing.T) {
	pages := read(t, "../../docs/clusters.md") + read(t, "../../docs/fleet.md")
	commands := regexp.MustCompile(`(?m)^(srun|sbatch) .*`).FindAllString(pages, -1)
	require.NotEmpty(t, commands)
	for _, command := range commands {
		assert.Regexp(t, `--gpus-per-node .*(fleet.sbatch|--backend cuda)`, command)
	}
}
