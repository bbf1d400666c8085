//go:build linux && cgo

package gemm

// #include "libraries.h"
import "C"

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/dl"
)

// libraryTask loads OpenBLAS or LIBXSMM. It returns the task that calls the library, and
// the configuration lines that describe it.
func libraryTask(impl string, args *C.gemm_args, threads int) (task C.kg_task, config map[string]string, err error) {
	if impl == openblas {
		config, err = loadOpenBLAS()
		return C.kg_task(C.gemm_openblas), config, err
	}
	config, err = loadLIBXSMM()
	if err != nil {
		return nil, nil, err
	}
	for thread := range threads {
		if C.gemm_compile(args, C.int(thread), C.int(threads)) == nil {
			return nil, nil, fmt.Errorf("%w: LIBXSMM has no code for this shape on %s", device.ErrUnsupported, config["libxsmm-target"])
		}
	}
	return C.kg_task(C.gemm_libxsmm), config, nil
}

var loadOpenBLAS = sync.OnceValues(func() (map[string]string, error) {
	path, err := load("libopenblas.so.0", &C.gemm_blas_table, C.GEMM_BLAS_NAMES)
	if err != nil {
		return nil, err
	}
	description := C.GoString(C.gemm_blas_config()) // such as "OpenBLAS 0.3.21 DYNAMIC_ARCH"
	version, _, _ := strings.Cut(strings.TrimPrefix(description, "OpenBLAS "), " ")
	return map[string]string{
		"openblas":      version,
		"openblas-core": C.GoString(C.gemm_blas_core()),
		"openblas-path": path,
	}, nil
})

var loadLIBXSMM = sync.OnceValues(func() (map[string]string, error) {
	path, err := load("libxsmm.so.1", &C.gemm_xsmm_table, C.GEMM_XSMM_NAMES)
	if err != nil {
		return nil, err
	}
	_, version, _ := strings.Cut(path, "libxsmm.so.") // no function gives it
	return map[string]string{
		"libxsmm":        version,
		"libxsmm-target": C.GoString(C.gemm_xsmm_target()),
		"libxsmm-path":   path,
	}, nil
})

// load opens a library, and fills a table with the functions that symbols names.
// A library that is not installed skips the case.
func load[T any](name string, table *T, symbols string) (path string, err error) {
	if err := configureOpenBLAS(); err != nil { // LIBXSMM links to OpenBLAS too
		return "", err
	}
	library, err := dl.Open(name)
	if errors.Is(err, dl.ErrNotFound) {
		return "", fmt.Errorf("%w: %w", device.ErrUnsupported, err)
	}
	if err != nil {
		return "", err
	}
	return library.Path, dl.Bind(library, table, symbols)
}

// configureOpenBLAS sets the variables that OpenBLAS reads when it is loaded. It is to
// choose its own kernels, and to start no threads, because the pool's threads call it.
func configureOpenBLAS() error {
	for _, name := range []string{"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"} {
		if err := os.Unsetenv(name); err != nil {
			return err
		}
	}
	for _, name := range []string{"OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"} {
		if err := os.Setenv(name, "1"); err != nil {
			return err
		}
	}
	return nil
}
