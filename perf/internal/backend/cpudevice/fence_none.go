//go:build linux && cgo && !asan

package cpudevice

// fence does nothing in a build without the address sanitizer.
func fence(_, _ []byte) {}
