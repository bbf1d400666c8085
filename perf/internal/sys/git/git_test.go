//go:build unix

package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// checkout has a submodule, and edits that have not been committed.
func checkout(t *testing.T) string {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	cmd := exec.Command("sh", "-ec", `
		git() { command git -c user.name=test -c user.email=test@example.com -c protocol.file.allow=always "$@"; }
		git init -q library && echo old >library/header && git -C library add . && git -C library commit -qm first
		git init -q 'a b' && cd 'a b' && mkdir -p module/baselines && echo old >module/baselines/row && echo old >other
		git submodule add -q ../library && git add . && git commit -qm first
		echo new | tee module/baselines/row library/header
		ln -s 'a b/module' ../link && ln -s baselines module/alias`)
	cmd.Dir = t.TempDir()
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return filepath.Join(cmd.Dir, "a b")
}

func TestExport(t *testing.T) {
	root := checkout(t)
	to := t.TempDir()
	r, err := Find(t.Context(), filepath.Join(root, "module/absent"), "HEAD")
	require.NoError(t, err)
	for below, folder := range map[string]string{".": "all", "module/baselines": "part", "absent": "none"} {
		absent, err := r.Export(t.Context(), below, filepath.Join(to, folder))
		require.NoError(t, err)
		assert.Empty(t, absent)
	}
	for _, path := range []string{"all/other", "all/library/header", "part/module/baselines/row"} {
		text, err := os.ReadFile(filepath.Join(to, path))
		require.NoError(t, err)
		assert.Equal(t, "old\n", string(text))
	}
	assert.NoFileExists(t, filepath.Join(to, "part/other"))
	require.NoError(t, os.RemoveAll(filepath.Join(root, "library")))
	absent, err := r.Export(t.Context(), ".", filepath.Join(to, "again"))
	require.NoError(t, err)
	assert.Equal(t, []string{"library"}, absent)

	for _, name := range []string{"--all", "^HEAD", "HEAD:other", "HEAD..HEAD"} {
		_, err := Find(t.Context(), root, name)
		assert.ErrorContains(t, err, "no such commit")
	}
}

func TestWithinFollowsOnlyTheLinksIntoACheckout(t *testing.T) {
	root := checkout(t)
	r, err := Find(t.Context(), root, "HEAD")
	require.NoError(t, err)
	for path, want := range map[string]string{".": ".", "module/alias": "module/alias", "../link/baselines": "module/baselines", "../link/absent": "module/absent"} {
		got, err := r.Within(filepath.Join(root, path))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err = r.Within(filepath.Dir(root))
	assert.ErrorContains(t, err, "outside the checkout")
}
