//go:build linux && cgo

package cli

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/testkit/standin"
)

// A cluster runs commands on two ranks under a real launcher.
type cluster struct {
	place
	command, env []string
}

func eachLauncher(t *testing.T, test func(cluster)) {
	slow(t)
	for _, implementation := range standin.MPIs {
		t.Run(implementation, func(t *testing.T) {
			t.Parallel()
			command, env := standin.Mpirun(t, implementation)
			p := newPlace(t)
			test(cluster{p, command, slices.Concat(env, environment(standin.Folder(t), p.folder), []string{
				"PATH=" + os.Getenv("PATH"), "HOME=" + p.folder, "TMPDIR=" + p.folder, "FAKE_RANKS=1", "KERNELGATE_BACKEND=cpu",
			})})
		})
	}
}

// run takes variables, then the command's arguments, as a shell does.
func (c cluster) run(line string) (code int, stdout, stderr string) {
	words := strings.Fields(line)
	variables := slices.IndexFunc(words, func(word string) bool { return !strings.Contains(word, "=") })
	ctx, cancel := context.WithTimeout(c.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, c.command[0], slices.Concat(c.command[1:], []string{"2", "kernelgate"}, words[variables:])...)
	var out, log strings.Builder
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = slices.Concat(c.env, words[:variables]), c.folder, &out, &log
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 10*time.Second
	_ = cmd.Run()
	require.NoError(c, ctx.Err(), "%s\n%s%s", line, &out, &log)
	c.Logf("%s\n%s%s", line, &out, &log)
	return cmd.ProcessState.ExitCode(), out.String(), log.String()
}

func TestARegressionUnderALauncherFailsTheJob(t *testing.T) {
	eachLauncher(t, func(c cluster) {
		code, _, _ := c.run("check")
		assert.Equal(c, 3, code, "there is no baseline")
		code, _, _ = c.run("record --rounds 10")
		require.Zero(c, code)
		assert.Equal(c, 2, strings.Count(c.read("baselines/local/fake.csv"), "/ranks=2/nodes=1/launcher=mpi,"))
		assert.NotContains(c, c.read("baselines/local/fake.csv"), "n=1", "only the cases of several ranks run")

		code, stdout, _ := c.run("check --margin 100000%")
		assert.Zero(c, code)
		assert.Equal(c, 1, strings.Count(stdout, "PASS"), "only rank 0 reports")
		assert.Contains(c, stdout, "sampled again in the same processes")

		// As if another build had recorded it. This one could not be slower than itself.
		environment := filepath.Join(c.folder, "baselines/local/environment.csv")
		recorded := c.read("baselines/local/environment.csv")
		binary := regexp.MustCompile(`,[0-9a-f]{16},`).FindString(recorded) // its column is before those of libraries
		recorded = strings.ReplaceAll(recorded, binary, ",0123456789abcdef,")
		require.NoError(c, os.WriteFile(environment, []byte(recorded), 0o600))
		code, stdout, _ = c.run("FAKE=6=slow@1 check --bench Fake/n=6")
		assert.Contains(c, stdout, "the ranks of a launcher hold one program each")
		assert.Equal(c, 1, code)
		assert.Regexp(c, `(?m)^slower .*Fake/n=6`, stdout)
		left, _ := filepath.Glob(filepath.Join(c.folder, "kernelgate-unfinished*"))
		assert.Empty(c, left)
	})
}

func TestALauncherBootstrapsFreshNCCLWorkers(t *testing.T) {
	eachLauncher(t, func(c cluster) {
		const onGPUs = "KERNELGATE_BACKEND=auto KERNELGATE_STANDIN=devices=2 "
		code, stdout, _ := c.run(onGPUs + "run --rounds 2")
		assert.Zero(c, code)
		assert.Contains(c, stdout, "\nsampling: fresh-processes\n")
		assert.Contains(c, stdout, "\nnccl: ")
		assert.Equal(c, 4, strings.Count(stdout, "/ranks=2/nodes=1/launcher=mpi\t"))

		code, stdout, _ = c.run("KERNELGATE_BACKEND=auto run")
		assert.Equal(c, 3, code)
		assert.Contains(c, stdout, "there is one GPU for rank 0")

		code, _, stderr := c.run(onGPUs + "FAKE=5=killed@1 run")
		assert.Equal(c, 1, code)
		assert.Regexp(c, `rank 1 on \S+: its process ended \(signal: killed`, stderr)
	})
}

func TestALostRankIsNamedAndTheFinishedResultsAreKept(t *testing.T) {
	eachLauncher(t, func(c cluster) {
		for fault, want := range map[string]string{
			"killed@1":   `rank 1 on \S+ died \(signal: killed\)`,
			"orphaned@1": `(?i)rank 1 (on \S+ died|with PID)`,
			"panic@1":    `rank 1 on \S+: panic: out of cheese`,
			"hang@1":     `: rank 1 on \S+ hung`,
			"stop@1":     `: rank 1 on \S+ hung`,
			"stop@0":     `rank 0 on \S+ hung`,
		} {
			code, _, stderr := c.run("FAKE=5=late-" + fault + " check --init --bench Fake/n=5 --timeout 8s --save kept.txt")
			assert.NotZero(c, code, fault)
			assert.Regexp(c, want, stderr)
			assert.Contains(c, c.read("kept.txt"), "\nBenchmarkFake/n=5/ranks=2/nodes=1/launcher=mpi\t", fault)
			require.NoError(c, os.Remove(filepath.Join(c.folder, "kept.txt")))
		}
	})
}

func TestMisuseUnderALauncher(t *testing.T) {
	eachLauncher(t, func(c cluster) {
		other := "openmpi"
		if strings.HasSuffix(c.Name(), other) {
			other = "mpich"
		}
		for line, want := range map[string]string{
			"KERNELGATE_MPI=" + other + " run": "the launcher started 2 ranks",
			"run --case Fake/n=1":              "only the cases of ranks=2/nodes=1/launcher=mpi",
			"run --ranks 3":                    "the launcher started 2",
			"run ./...":                        "only their own program's cases",
		} {
			code, stdout, stderr := c.run(line)
			assert.Equal(c, 2, code, line)
			assert.Contains(c, stderr, want)
			assert.NotContains(c, stdout, "Benchmark")
		}
		// Two hosts that share the folder of locks.
		apart := c
		apart.command = slices.Concat(c.command, []string{"1", "env", "KERNELGATE_HOST=other", "kernelgate", "run", "--rounds", "1", ":", "-np"})
		_, stdout, _ := apart.run("run")
		assert.Contains(c, stdout, "/ranks=3/nodes=2\t")

		code, stdout, _ := c.run("FAKE=5=print@0 run --rounds 1")
		assert.Zero(c, code)
		assert.NotContains(c, stdout, "Noise")
		_, stdout, _ = c.run("--version")
		assert.Equal(c, 1, strings.Count(stdout, "kernelgate version"))
		_, stdout, _ = c.run("KERNELGATE_MPI=none list --bench Fake/n=1")
		assert.Equal(c, "Fake/n=1\nFake/n=1\n", stdout)
	})
}
