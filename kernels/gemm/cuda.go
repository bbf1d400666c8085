//go:build linux && cgo

package gemm

import (
	_ "embed"
	"regexp"
	"strconv"
	"sync"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/cuda"
)

//go:embed gemm.ptx
var ptx string

func (s spec) onGPU(d cuda.Device) (plan, error) {
	if s.impl == native {
		return s.tiledPlan(d, s.tiling(d.SMs())), nil
	}
	return s.cublasPlan(d)
}

func (s spec) cublasPlan(d cuda.Device) (plan, error) {
	blas, err := d.BLAS()
	if err != nil {
		return nil, err
	}
	t := dtypes[s.dtype]
	return func(o operands) (perf.Kernel, error) {
		launch, err := blas.Prepare(cuda.GEMM{
			Type:       t.real,
			Complex:    t.isComplex(),
			TF32:       s.dtype == "tf32",
			Accumulate: t.isComplex(),
			M:          s.m,
			N:          s.n,
			K:          s.k,
			Batch:      s.batch,
			A:          o.a,
			B:          o.b,
			C:          o.c,
		})
		libraries := map[string]string{"cublas": blas.Version, "cublas-path": blas.Path}
		return perf.Kernel{Launch: launch, Libraries: libraries}, err
	}, nil
}

func (s spec) tiledPlan(d cuda.Device, t tiling) plan {
	return func(o operands) (perf.Kernel, error) {
		launch, err := d.Prepare(cuda.Call{
			PTX:    ptx,
			Name:   t.kernel,
			Blocks: t.blocks(s.shape),
			Args:   []any{o.a, o.b, o.c, int32(s.m), int32(s.n), int32(s.k)},
		})
		return perf.Kernel{Launch: launch}, err
	}
}

// A tiling is one of the kernels in gemm.cu.
type tiling struct {
	kernel, dtype string
	pack          int64 // the elements that one load moves
	m, n          int64 // the tile of C that a block computes
}

// tilings lists the kernels in the PTX, whose names are gemm_DTYPE_pPACK_MxN.
var tilings = sync.OnceValue(func() []tiling {
	entry := regexp.MustCompile(`\.entry (gemm_([a-z0-9]+)_p(\d+)_(\d+)x(\d+))\(`)
	var all []tiling
	for _, match := range entry.FindAllStringSubmatch(ptx, -1) {
		t := tiling{kernel: match[1], dtype: match[2]}
		for i, size := range []*int64{&t.pack, &t.m, &t.n} {
			*size, _ = strconv.ParseInt(match[3+i], 10, 64) // they are digits
		}
		all = append(all, t)
	}
	return all
})

func (t tiling) blocks(s shape) int64 { return kit.CeilDiv(s.m, t.m) * kit.CeilDiv(s.n, t.n) * s.batch }

// cost estimates the time of a product on a GPU with so many SMs. A block costs its
// multiplications and its loads. Too few blocks to fill the GPU take as long as enough would.
func (t tiling) cost(s shape, sms int) int64 {
	const loadCost = 16 // in multiplications
	return max(t.blocks(s), int64(sms)) * (t.m*t.n + loadCost*(t.m+t.n))
}

// tiling chooses the cheapest of the kernels that have the widest pack that the shape allows.
func (s spec) tiling(sms int) tiling {
	var best tiling
	for _, t := range tilings() {
		if t.dtype != s.dtype || s.m%t.pack != 0 || s.k%t.pack != 0 {
			continue
		}
		if t.pack > best.pack || (t.pack == best.pack && t.cost(s.shape, sms) < best.cost(s.shape, sms)) {
			best = t
		}
	}
	return best
}
