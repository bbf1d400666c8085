//go:build unix

package builds

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func emptyCache(t *testing.T) Cache {
	t.Setenv(folderVariable, t.TempDir())
	c, err := OpenCache()
	require.NoError(t, err)
	return c
}

func keep(t *testing.T, c Cache, contents string) (digest string) {
	path := filepath.Join(t.TempDir(), "program")
	require.NoError(t, os.WriteFile(path, []byte(contents), 0o600))
	require.NoError(t, c.Keep(path))
	digest, err := Digest(path)
	require.NoError(t, err)
	return digest
}

func TestABuildIsFoundOnlyAsItWasKept(t *testing.T) {
	c := emptyCache(t)
	digest := keep(t, c, "one")
	path, err := c.Find(digest)
	require.NoError(t, err)

	require.NoError(t, os.WriteFile(path, []byte("two"), 0o600))
	_, err = c.Find(digest)
	require.ErrorContains(t, err, "damaged")

	keep(t, c, "one")
	_, err = c.Find(digest)
	require.NoError(t, err)

	for _, name := range []string{"", "unknown", "../builds/" + digest, "0123456789abcdef"} {
		_, err = c.Find(name)
		assert.ErrorIs(t, err, ErrAbsent, name)
	}
}

func TestWhatOthersCanWriteIsNotRun(t *testing.T) {
	c := emptyCache(t)
	digest := keep(t, c, "one")
	require.NoError(t, os.Chmod(filepath.Join(c.folder, digest), 0o722))
	_, err := c.Find(digest)
	require.Error(t, err)

	require.NoError(t, os.Chmod(c.folder, 0o770))
	_, err = OpenCache()
	require.ErrorContains(t, err, c.folder)
}

func TestTheLeastRecentlyUsedBuildMakesRoom(t *testing.T) {
	c := emptyCache(t)
	c.mostBytes = 8
	foreign := filepath.Join(c.folder, "notes.txt")
	require.NoError(t, os.WriteFile(foreign, []byte("not a build"), 0o600))
	used := keep(t, c, "aaaa")
	unused := keep(t, c, "bbbb")
	require.NoError(t, os.Chtimes(filepath.Join(c.folder, used), time.Time{}, time.Now().Add(-2*time.Hour)))
	require.NoError(t, os.Chtimes(filepath.Join(c.folder, unused), time.Time{}, time.Now().Add(-time.Hour)))
	_, err := c.Find(used)
	require.NoError(t, err)

	keep(t, c, "cccc")
	assert.FileExists(t, filepath.Join(c.folder, used))
	assert.NoFileExists(t, filepath.Join(c.folder, unused))

	huge := keep(t, c, "larger than the cache")
	assert.FileExists(t, filepath.Join(c.folder, huge))
	assert.NoFileExists(t, filepath.Join(c.folder, used))
	assert.FileExists(t, foreign)
}

func TestARebuiltProgramIsFoundByItsWholeRecipe(t *testing.T) {
	c := emptyCache(t)
	path, err := c.Find(keep(t, c, "one"))
	require.NoError(t, err)
	recipe := Recipe{Commit: "abc", Program: "p", Toolchain: "go1"}
	_, err = c.KeepRebuilt(recipe, path)
	require.NoError(t, err)
	_, err = c.FindRebuilt(recipe)
	require.NoError(t, err)
	recipe.Toolchain = "go2"
	_, err = c.FindRebuilt(recipe)
	assert.ErrorIs(t, err, ErrAbsent)
}
