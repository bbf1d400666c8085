//go:build linux && cgo && !asan

package cpudevice

func fence(_, _ []byte) {}
