// Package square is the shortest example: one CUDA kernel, y = x*x, with its check.
package square

import (
	_ "embed"
	"testing"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/perftest"
)

//go:embed square.ptx
var ptx string

const n = 1 << 20

var family = perf.Family{Name: "Square", Cases: cases}

func cases(perf.Target) []perf.Case {
	return []perf.Case{{Name: "n=1048576", Quick: true, Work: perf.Work{Bytes: 8 * n}, Memory: 8 * n, Setup: perf.OnGPU(setup)}}
}

func setup(gpu cuda.Device) (perf.Kernel, error) {
	values := device.Values[float32](n, 1)
	x := device.NewArray(gpu, values)
	y := device.NewArray(gpu, make([]float32, n))
	for i := range values {
		values[i] *= values[i] // the reference
	}
	launch, err := gpu.Prepare(cuda.Call{PTX: ptx, Name: "square", Blocks: n / 256, Threads: 256, Args: []any{y, x}})
	return perf.Kernel{Launch: launch, Verify: func() error { return y.Check(values, 1e-6, 0) }}, err
}

func TestMain(m *testing.M) { perf.Main(m, family) }

func BenchmarkSquare(b *testing.B) { perf.Bench(b, family) }

func TestSquare(t *testing.T) {
	perftest.Each(t, func(t *testing.T, d device.Device) {
		if err := perftest.Conform(d, cases(perf.Target{})[0]); err != nil {
			t.Error(err)
		}
	}, "square.cu")
}
