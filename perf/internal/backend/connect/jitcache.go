//go:build linux && cgo

package connect

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/kernelgate/kernelgate/perf/internal/sys/builds"
)

const jitCacheVariable = "CUDA_CACHE_PATH"

// provideJITCache gives the driver a folder for the machine code that it compiles from PTX, if
// it cannot write its own. Without one, every worker would compile every kernel again. It must
// be called before the driver starts.
func provideJITCache() {
	if os.Getenv(jitCacheVariable) != "" || canWriteDefaultJITCache() {
		return
	}
	var folders []string
	if root, err := builds.CacheRoot(); err == nil {
		folders = append(folders, filepath.Join(root, "cuda"))
	}
	folders = append(folders, filepath.Join(os.TempDir(), fmt.Sprint("kernelgate-cuda-", os.Geteuid())))
	for _, folder := range folders {
		// The GPU runs what is in the cache, so no other user may be able to write there.
		if builds.MakePrivate(folder) == nil && unix.Access(folder, unix.W_OK) == nil {
			_ = os.Setenv(jitCacheVariable, folder) // the name and the value are valid
			return
		}
	}
}

// canWriteDefaultJITCache reports whether ~/.nv/ComputeCache can be written, or else made.
func canWriteDefaultJITCache() bool {
	home, err := os.UserHomeDir()
	if err != nil {
		return false
	}
	for _, below := range []string{".nv/ComputeCache", ".nv", "."} {
		err := unix.Access(filepath.Join(home, below), unix.W_OK)
		if !errors.Is(err, fs.ErrNotExist) {
			return err == nil
		}
	}
	return false
}
