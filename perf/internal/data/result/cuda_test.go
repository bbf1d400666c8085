package result

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhichLibcudaIsForeign(t *testing.T) {
	for path, foreign := range map[string]bool{
		"/usr/lib/x86_64-linux-gnu/libcuda.so.550.54.15":   false,
		"/usr/local/cuda-13.0/compat/libcuda.so.580.65.06": true,
		"/opt/old/libcuda.so.535.54.03":                    true,
		"/.singularity.d/libs/libcuda.so.1":                false,
		"/usr/lib/wsl/lib/libcuda.so.1.1":                  false,
		"/usr/local/cuda/compat/libcuda.so.1.1":            true,
		"":                                                 false,
	} {
		assert.Equal(t, foreign, Config{Driver: "550.54.15", LibcudaPath: path}.HasForeignLibcuda(), path)
	}
}
