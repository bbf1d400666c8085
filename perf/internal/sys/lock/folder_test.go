package lock

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each holder removes the file, and may remove the folder, under those that wait.
func TestAFolderHasOneHolderAtATime(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "a", "b")
	var holders atomic.Int32
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 50 {
				release, err := Within(t.Context(), folder, func(string) {})
				if !assert.NoError(t, err) {
					return
				}
				assert.EqualValues(t, 1, holders.Add(1))
				assert.FileExists(t, filepath.Join(folder, fileInFolder))
				holders.Add(-1)
				release()
			}
		})
	}
	group.Wait()
	assert.NoFileExists(t, filepath.Join(folder, fileInFolder))
}

func TestAFolderThatStayedEmptyIsRemoved(t *testing.T) {
	root := t.TempDir()
	release, err := Within(t.Context(), filepath.Join(root, "a", "b"), nil)
	require.NoError(t, err)
	release()
	entries, err := os.ReadDir(root)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

// The first holder made the folder, and removes it while the second waits.
func TestAFileSystemWithoutLocksGetsTheMachines(t *testing.T) {
	locks := t.TempDir()
	folder := filepath.Join(t.TempDir(), "class")
	t.Setenv(folderVariable, locks)
	usual := tryLock
	defer func() { tryLock = usual }()
	tryLock = func(l *flock.Flock) (bool, error) {
		if filepath.Base(l.Path()) == fileInFolder {
			return false, syscall.ENOLCK
		}
		return usual(l)
	}
	releaseFirst, err := Within(t.Context(), folder, nil)
	require.NoError(t, err)
	var held string
	release, err := Within(t.Context(), folder, func(path string) {
		held = path
		releaseFirst()
	})
	require.NoError(t, err)
	assert.Equal(t, locks, filepath.Dir(held))
	assert.DirExists(t, folder)
	release()
	assert.NoFileExists(t, filepath.Join(folder, fileInFolder))
}
