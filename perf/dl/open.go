//go:build linux && cgo

package dl

/*
#cgo LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
*/
import "C"

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"unsafe"
)

// ErrNotFound is wrapped by Open when no file of that name exists anywhere.
var ErrNotFound = errors.New("not found")

// A Library is a loaded shared object. It stays loaded until the process ends,
// because vendors' libraries leave threads running.
type Library struct {
	// Path is the file that was loaded, with links resolved.
	Path   string
	handle unsafe.Pointer
}

// Open loads a library that has one of these file names. It looks in
// KERNELGATE_LIBRARY_PATH, then where the system's loader does, then in CUDA toolkits,
// conda and Python's packages. A file that exists and fails to load is an error, not a
// reason to try the next one.
func Open(names ...string) (*Library, error) {
	runtime.LockOSThread() // dlerror is per thread
	defer runtime.UnlockOSThread()
	for _, candidate := range candidates(names...) {
		handle := dlopen(candidate)
		if handle != nil {
			return &Library{Path: loadedPath(handle, candidate), handle: handle}, nil
		}
		cause := C.GoString(C.dlerror())
		if !saysAbsent(cause, candidate) {
			return nil, fmt.Errorf("load %s: %s", candidate, cause)
		}
	}
	return nil, fmt.Errorf("%s %w in the loader's path, CUDA toolkits, conda or Python's packages; add its folder to %s",
		strings.Join(names, " or "), ErrNotFound, pathVariable)
}

func dlopen(path string) unsafe.Pointer {
	cPath := C.CString(path)
	defer C.free(unsafe.Pointer(cPath))
	return C.dlopen(cPath, C.RTLD_NOW|C.RTLD_LOCAL)
}

func dlsym(handle unsafe.Pointer, symbol string) unsafe.Pointer {
	cSymbol := C.CString(symbol)
	defer C.free(unsafe.Pointer(cSymbol))
	return C.dlsym(handle, cSymbol)
}

// saysAbsent reports whether dlerror's text says that the library itself does not exist. If one of
// its dependencies is missing, the text names the dependency instead.
func saysAbsent(cause, library string) bool {
	glibc := library + ": cannot open shared object file: No such file"
	musl := "Error loading shared library " + library + ": No such file"
	return strings.HasPrefix(cause, glibc) || strings.HasPrefix(cause, musl)
}

// loadedPath asks the loader which file it found for path, which may be a bare name.
func loadedPath(handle unsafe.Pointer, path string) string {
	var entry *C.struct_link_map
	if C.dlinfo(handle, C.RTLD_DI_LINKMAP, unsafe.Pointer(&entry)) == 0 {
		path = C.GoString(entry.l_name)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// Bind fills table, a C struct that holds nothing but function pointers, with
// the addresses of the symbols in names, which spaces separate.
func Bind[T any](l *Library, table *T, names string) error {
	symbols := strings.Fields(names)
	pointers := unsafe.Sizeof(*table) / unsafe.Sizeof(unsafe.Pointer(nil))
	slots := unsafe.Slice((*unsafe.Pointer)(unsafe.Pointer(table)), pointers)
	if len(slots) != len(symbols) {
		return fmt.Errorf("bind %s: %d names for a table of %d functions", l.Path, len(symbols), len(slots))
	}
	for i, symbol := range symbols {
		slots[i] = dlsym(l.handle, symbol)
		if slots[i] == nil {
			return fmt.Errorf("bind %s: it has no symbol %s; install a newer version, or point %s at one",
				l.Path, symbol, pathVariable)
		}
	}
	return nil
}
