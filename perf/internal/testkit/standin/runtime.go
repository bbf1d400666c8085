//go:build linux && cgo

package standin

import (
	"testing"

	"github.com/kernelgate/kernelgate/perf/dl"
)

// LoadRuntime follows Use. A library that this process loads afterwards, and that was built
// with nvcc -cudart shared, gets the stand-in's runtime in place of NVIDIA's. That lasts until
// the process ends.
func LoadRuntime(t *testing.T) {
	t.Helper()
	for _, name := range runtimes {
		if _, err := dl.Open(name); err != nil {
			t.Fatal(err)
		}
	}
}
