package standin

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKernelsAreFoundInASource(t *testing.T) {
	assert.Equal(t, []string{"plain", "bounded", "after"}, kernelsInSource(`
		__global__ void plain(float *x) {}
		extern "C" __global__ void __launch_bounds__(2 * (N + 1))
		bounded() {}
		// __global__ void commented() {}
		#define KERNEL(name) \
		  __global__ void name() {}
		template <int N>
		__global__ void generic() {}
		template <class T> __device__ T helper(T x) { return x; }
		__global__ void after() {}`))
}

func TestSharedMemoryIsRewrittenForTheHost(t *testing.T) {
	for source, want := range map[string]string{
		"extern __shared__ unsigned char raw[];":      "static unsigned char *const raw = standin::DynamicShared();",
		"extern __shared__ alignas(16) float tile[];": "static float *const tile = standin::DynamicShared();",
		"static __shared__ float partial[32];":        "__shared__ float partial[32];",
	} {
		assert.Equal(t, want, forHost(source))
	}
}

func TestASourceBringsItsHeaders(t *testing.T) {
	root := t.TempDir()
	source := filepath.Join(root, "src", "k.cu")
	require.NoError(t, os.Mkdir(filepath.Dir(source), 0o700))
	require.NoError(t, os.WriteFile(source, []byte(`#include "../k.cuh"`), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(root, "k.cuh"), []byte("__global__ void k() {}"), 0o600))
	files := tree{}
	require.NoError(t, files.addFile(source))
	assert.Contains(t, files, "module0/k.cuh")
	assert.Contains(t, files["module0/src/k.cu.cc"], `Register("k", k)`)
}
