//go:build linux && cgo && asan

package cpudevice

// #include <sanitizer/asan_interface.h>
import "C"

import "unsafe"

// fence has the address sanitizer report any access to a mapping outside the part that is used.
func fence(mapping, used []byte) {
	C.__asan_poison_memory_region(unsafe.Pointer(unsafe.SliceData(mapping)), C.size_t(len(mapping)))
	C.__asan_unpoison_memory_region(unsafe.Pointer(unsafe.SliceData(used)), C.size_t(len(used)))
}
