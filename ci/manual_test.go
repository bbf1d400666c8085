//go:build linux && cgo

package ci

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheManualsExampleRuns(t *testing.T) {
	_, example, _ := strings.Cut(read(t, "../docs/kernels.md"), "```go\n")
	example, _, _ = strings.Cut(example, "```")
	folder := t.TempDir()
	inModule, err := filepath.Abs("example/bench_test.go")
	require.NoError(t, err)
	overlay, err := json.Marshal(map[string]any{"Replace": map[string]string{inModule: filepath.Join(folder, "source")}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "source"), []byte(example), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "overlay"), overlay, 0o600))
	run(t, "go", "test", "-c", "-vet=off", "-overlay", filepath.Join(folder, "overlay"), "-o", filepath.Join(folder, "test"), "./example")

	for name, value := range map[string]string{"CI": "", "KERNELGATE_BASELINES": folder, "KERNELGATE_LOCK_DIR": folder} {
		t.Setenv(name, value)
	}
	assert.Regexp(t, `BenchmarkFill/n=1048576.* ns/op.* GB/s`, run(t, filepath.Join(folder, "test"), "-test.bench", "."))
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	require.NoError(t, err)
	for _, page := range append(pages, "../README.md") {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllStringSubmatch(read(t, page), -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(page), link[1]))
			assert.NoError(t, err, page)
		}
	}
}
