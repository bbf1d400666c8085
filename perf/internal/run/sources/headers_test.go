package sources

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnEditToAnyIncludedFileChangesTheDigest(t *testing.T) {
	root := t.TempDir()
	write := func(name, text string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
	}
	p := Package{Dir: filepath.Join(root, "p"), CgoFiles: []string{"p.go"}, CFiles: []string{"p.c"}, HFiles: []string{"p.h"}}
	write("p/p.go", "package p\n\n// #include \"p.h\"\nimport \"C\"\n")
	write("p/p.h", "#include <stdint.h>\n")
	write("p/p.c", "#include \"p.h\"\n")
	assert.Empty(t, p.HeaderDigest(), "Go watches these")

	p.CgoCFLAGS = []string{"-O3", "-I", filepath.Join(root, "elsewhere"), "-include", "forced/first.h"}
	write("p/p.c", "# include \"sub/a.h\"\n#include <far.h>\n#define BODY \"table.def\"\n#include BODY\n")
	write("p/sub/a.h", "#include \"a.h\"\n#include \"../../up/b.inl\"\n")
	seen := map[string]bool{p.HeaderDigest(): true}
	for _, name := range []string{"up/b.inl", "elsewhere/far.h", "p/table.def", "p/forced/first.h"} {
		for _, text := range []string{"int one;", "int two;"} {
			write(name, text)
			assert.False(t, seen[p.HeaderDigest()], name)
			seen[p.HeaderDigest()] = true
		}
	}
	write("p/sub/unused.h", "int three;")
	assert.True(t, seen[p.HeaderDigest()])
}
