// Package kittest holds what the tests of several built-in families need.
package kittest

import (
	"testing"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf/cpu"
)

// SkipIfShort skips a slow test under -short. Each family's TestOneSmallCase still runs.
func SkipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("this is too slow for -short")
	}
}

// SetBypassFrom replaces kit.BypassFrom until the test ends, so that small cases
// can exercise both streaming stores and ordinary ones.
func SetBypassFrom(t *testing.T, bytes int64) {
	usual := kit.BypassFrom
	t.Cleanup(func() { kit.BypassFrom = usual })
	kit.BypassFrom = func(cpu.Device) int64 { return bytes }
}
