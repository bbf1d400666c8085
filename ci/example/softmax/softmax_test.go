package softmax

import (
	"os"
	"testing"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/perftest"
)

func TestMain(m *testing.M) { perf.Main(m, family) }

func BenchmarkSoftmax(b *testing.B) { perf.Bench(b, family) }

func TestSoftmax(t *testing.T) {
	if _, err := os.Stat(libraryPath); err != nil {
		t.Skip("make builds the library, with nvcc: ", err)
	}
	perftest.Each(t, func(t *testing.T, d device.Device) {
		// Such a row needs more than 48 KiB of shared memory.
		if err := perftest.Conform(d, softmax(3, 15000)); err != nil {
			t.Error(err)
		}
	}, "softmax.cuh")
}
