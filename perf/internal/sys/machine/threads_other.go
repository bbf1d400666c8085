//go:build !linux

package machine

// KeepsAThreadBusy is false: only Linux measures.
func KeepsAThreadBusy(int) bool { return false }
