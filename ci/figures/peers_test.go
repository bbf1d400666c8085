//go:build linux && cgo

package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	if _, isCommand := os.LookupEnv(commandVariable); isCommand {
		main()
	}
	*runs = 1
	os.Exit(m.Run())
}

func TestAShapeIsMeasuredBesideALibrary(t *testing.T) {
	if testing.Short() {
		t.Skip("it measures")
	}
	t.Setenv("KERNELGATE_BACKEND", "cpu")
	printed, err := os.Create(t.TempDir() + "/table")
	require.NoError(t, err)
	stdout := os.Stdout
	os.Stdout = printed
	err = besideGEMM("libxsmm", "GEMM/libxsmm/float32/m=16/n=8/k=16")
	os.Stdout = stdout
	require.NoError(t, printed.Close())
	if err != nil && strings.Contains(err.Error(), "libxsmm.so.1 not found") {
		t.Skip(err)
	}
	require.NoError(t, err)
	text, err := os.ReadFile(printed.Name())
	require.NoError(t, err)
	assert.Regexp(t, `\n\| float32 \| 1 \| \d+ to \d+ \| \d+ to \d+ \| \d+\.\d\d \|.*\n$`, string(text))
}

func TestLikwidsRateIsRead(t *testing.T) {
	if _, err := exec.LookPath("likwid-bench"); err != nil {
		t.Skip(err)
	}
	rate, err := likwidBench("copy", smallest)
	require.NoError(t, err)
	assert.Positive(t, rate)
	_, err = likwidBench("nothing", smallest)
	require.ErrorContains(t, err, "likwid-bench -t nothing failed")
}
