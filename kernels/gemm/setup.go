//go:build linux && cgo

package gemm

import (
	"fmt"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

type operands struct{ a, b, c device.Buffer }

// A plan is a chosen implementation of one product. Given operands, it returns the kernel
// that multiplies them. Choosing the plan loads any library that it needs, so a case that
// lacks its library is skipped before its operands are allocated.
type plan func(operands) (perf.Kernel, error)

func (s spec) plan(d device.Device) (plan, error) {
	return kit.On(d, s.onCPU, s.onGPU)
}

func (s spec) setup(d device.Device) (k perf.Kernel, err error) {
	prepare, err := s.plan(d)
	if err != nil {
		return k, err
	}
	return s.newKernel(d, prepare)
}

// newKernel fills the operands, and returns the plan's kernel for them, with a Verify.
func (s spec) newKernel(d device.Device, prepare plan) (k perf.Kernel, err error) {
	t := dtypes[s.dtype]
	random := func(rows, columns int64, seed uint32) (device.Buffer, error) {
		return device.Random(d, t.real, rows*columns*s.batch*t.parts, seed)
	}
	a, err := random(s.m, s.k, seedA)
	if err != nil {
		return k, err
	}
	b, err := random(s.k, s.n, seedB)
	if err != nil {
		return k, err
	}
	c, err := random(s.m, s.n, seedC)
	if err != nil {
		return k, err
	}
	k, err = prepare(operands{a, b, c})
	if err != nil {
		return k, err
	}
	k.Verify = func() error { return s.verify(d, c) }
	if t.isComplex() { // each launch adds to C
		k = kit.Restarting(k, func() error { return d.Fill(c, t.real, seedC) })
	}
	return k, nil
}

// A Product returns a kernel that sets c to a times b. The kernel has no Verify.
type Product func(c, a, b device.Buffer) (perf.Kernel, error)

// Float32 lets another family multiply its own float32 matrices, with the kernel that the
// GEMM case of the same impl and shape measures. The matrices are column-major: a is m by k,
// and b is k by n. If m and k are multiples of 4, they must be aligned to 16 bytes.
func Float32(d device.Device, impl string, m, n, k int64) (Product, error) {
	s := spec{impl, "float32", shape{m, n, k, 1}}
	name := s.asCase().Name
	if _, err := parse(perf.Target{Backend: d.Info().Backend}, name); err != nil {
		return nil, fmt.Errorf("GEMM/%s: %w", name, err)
	}
	prepare, err := s.plan(d)
	if err != nil {
		return nil, err
	}
	return func(c, a, b device.Buffer) (perf.Kernel, error) { return prepare(operands{a, b, c}) }, nil
}
