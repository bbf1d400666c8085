package tuner

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThePluginLeavesToNCCLWhatWasNotMeasured(t *testing.T) {
	if _, err := exec.LookPath("gcc"); err != nil {
		t.Skip("this needs gcc")
	}
	program := filepath.Join(t.TempDir(), "ask")
	output, err := exec.Command("gcc", "-Wall", "-Wextra", "-Werror", "-o", program, "testdata/ask_plugin.c").CombinedOutput()
	require.NoError(t, err, "%s", output)
	conf, _, err := Generate(slices.Concat(
		timed("allreduce tree ll 2", 100, 1), timed("allreduce nvls simple 0", 300, 1), timed("reduce ring ll128 8", 100, 1)), usual)
	require.NoError(t, err)
	assert.NotContains(t, conf, "ring,simple")
	path := filepath.Join(t.TempDir(), "conf")
	require.NoError(t, os.WriteFile(path, []byte(conf), 0o600))
	t.Setenv("NCCL_TUNER_CONFIG_FILE", path)

	const untouched = "0"
	for call, want := range map[string]string{
		"8 4 200": "tree/ll/2",
		"8 4 201": "nvls/simple/0",
		"4 4 200": untouched, // other ranks
		"8 0 200": untouched, // a broadcast
		"8 1 200": untouched, // NCCL does not allow ll128
	} {
		output, err := exec.Command(program, strings.Fields(call)...).CombinedOutput()
		require.NoError(t, err, "%s", output)
		assert.Equal(t, want, string(output), call)
	}

	require.NoError(t, os.WriteFile(path, []byte("# rules\nallreduce,0,9,rign,ll,2,1,8\n"), 0o600))
	output, err = exec.Command(program, "8", "4", "1").CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "conf:2: this is no rule")
}
