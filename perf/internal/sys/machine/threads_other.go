//go:build !linux

package machine

// KeepsAThreadBusy is false where no kernel runs.
func KeepsAThreadBusy(int) bool { return false }
