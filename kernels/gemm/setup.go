//go:build linux && cgo

package gemm

import (
	"fmt"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

type operands struct{ a, b, c device.Buffer }

// A plan makes a kernel from its operands. Libraries are loaded while it is
// chosen, so that a case which has to be skipped allocates nothing.
type plan func(operands) (perf.Kernel, error)

func (s spec) plan(d device.Device) (plan, error) {
	return kit.On(d, s.onCPU, s.onGPU)
}

func (s spec) setup(d device.Device) (k perf.Kernel, err error) {
	prepare, err := s.plan(d)
	if err != nil {
		return k, err
	}
	return s.realise(d, prepare)
}

// A Product returns a kernel, without a Verify, that sets c to a times b.
type Product func(c, a, b device.Buffer) (perf.Kernel, error)

// Float32 is the product that the case of that impl and shape measures, for another
// family's buffers. They are aligned to 16 bytes if m and k are multiples of 4.
func Float32(d device.Device, impl string, m, n, k int64) (Product, error) {
	s := spec{impl, "float32", shape{m, n, k, 1}}
	if _, err := parse(perf.Target{Backend: d.Info().Backend}, s.asCase().Name); err != nil {
		return nil, fmt.Errorf("GEMM/%s: %w", s.asCase().Name, err)
	}
	prepare, err := s.plan(d)
	return func(c, a, b device.Buffer) (perf.Kernel, error) { return prepare(operands{a, b, c}) }, err
}

// realise fills the operands, and gives the plan's kernel its Verify.
func (s spec) realise(d device.Device, prepare plan) (k perf.Kernel, err error) {
	t := dtypes[s.dtype]
	random := func(entries int64, seed uint32) (b device.Buffer) {
		if err == nil {
			b, err = device.Random(d, t.real, entries*s.batch*t.parts, seed)
		}
		return b
	}
	o := operands{random(s.m*s.k, seedA), random(s.k*s.n, seedB), random(s.m*s.n, seedC)}
	if err != nil {
		return k, err
	}
	k, err = prepare(o)
	k.Verify = func() error { return s.verify(d, o.c) }
	if t.isComplex() { // it adds to C
		k = kit.Restarting(k, func() error { return d.Fill(o.c, t.real, seedC) })
	}
	return k, err
}
