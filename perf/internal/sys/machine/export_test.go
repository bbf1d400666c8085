package machine

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Confine puts the process in a group of version 2 with these files, until the test ends.
func Confine(t *testing.T, files map[string]string) {
	root := t.TempDir()
	usual := ownGroups
	files["self"] = "0::/"
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
	}
	ownGroups = cgroups{filepath.Join(root, "self"), root}
	t.Cleanup(func() { ownGroups = usual })
}
