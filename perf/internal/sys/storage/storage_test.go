package storage

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAProbeLeavesNothing(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, Probe(filepath.Join(root, "not", "yet"), 1<<16))
	entries, err := os.ReadDir(root)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestARescueTriesOnePlaceAfterAnother(t *testing.T) {
	const samples = "BenchmarkA 1 5 ns/op 3 %preempted\n"
	var logged string
	rescue := func() string {
		return Rescue([]byte(samples), func(format string, args ...any) { logged += fmt.Sprintf(format, args...) })
	}
	temporary, here := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	t.Chdir(here)
	for _, folder := range []string{temporary, here} {
		text, err := os.ReadFile(filepath.Join(folder, filepath.Base(rescue())))
		require.NoError(t, err)
		assert.Equal(t, samples, string(text))
		require.NoError(t, os.RemoveAll(folder))
	}
	assert.Contains(t, rescue(), "the lines above")
	assert.Equal(t, samples, logged)
}
