//go:build linux && cgo

package cli

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/standin"
)

// A sweep needs the built-in Collective family, so this builds the real command.
func TestASweepGivesRules(t *testing.T) {
	folder := t.TempDir()
	command := filepath.Join(folder, "command")
	output, err := exec.Command("go", "build", "-o", command, "../../ci/kernelgate").CombinedOutput()
	require.NoError(t, err, "%s", output)
	run := func(input, line string) (stdout, stderr string) {
		var log strings.Builder
		cmd := exec.Command(command, strings.Fields(line)...)
		cmd.Env = append(environment(standin.Folder(t), folder), "KERNELGATE_STANDIN=devices=2", "TMPDIR="+folder)
		cmd.Stdin, cmd.Stderr = strings.NewReader(input), &log
		output, err := cmd.Output()
		require.NoError(t, err, "%s", &log)
		return string(output), log.String()
	}

	sweep, _ := run("", "tune --measure --backend cpu --rounds 1 --sizes 4096 --channels 2")
	assert.True(t, strings.HasPrefix(sweep, "collective,size_bytes,algorithm,protocol,channels,nodes,ranks,pipeOps,regBuff,cost_metric,bandwidth_gbps,latency_us\n"))
	assert.Equal(t, 5, strings.Count(sweep, ",4096,ring,simple,2,1,2,-1,-1,"))
	assert.Equal(t, 3, strings.Count(sweep, ",4096,tree,simple,2,1,2,-1,-1,"))
	conf, _ := run(sweep, "tune -")
	assert.Regexp(t, `(?m)^allreduce,0,\d{20},(ring|tree),simple,2,1,2,`, conf)

	// The stand-in's costs favour ll and few channels for small sizes, and it has no NVLS.
	sweep, log := run("", "tune --measure --rounds 1 --sizes 1024,262144 --channels 2,16 --bench Collective/allreduce////(ring|nvls)")
	assert.Contains(t, log, "unsupported, in 4 cases: allreduce with nvls_tree/simple")
	assert.Equal(t, 1+2*3*2, strings.Count(sweep, "\n"))
	conf, _ = run(sweep, "tune -")
	assert.Regexp(t, `\nallreduce,0,131584,ring,ll,2,1,2,-1,-1\nallreduce,131585,\d{20},ring,(ll128|simple),16,`, conf)
}
