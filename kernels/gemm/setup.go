//go:build linux && cgo

package gemm

import (
	"fmt"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/cpu"
	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
)

type operands struct{ a, b, c device.Buffer }

// A plan makes a kernel from its operands. Libraries are loaded while it is
// chosen, so that a case which has to be skipped allocates nothing.
type plan func(operands) (perf.Kernel, error)

func (s spec) setup(d device.Device) (k perf.Kernel, err error) {
	var prepare plan
	switch d := d.(type) {
	case *cpu.Device:
		prepare, err = s.onCPU(d)
	case *cuda.Device:
		prepare, err = s.onGPU(d)
	default:
		err = fmt.Errorf("backend %s: %w", d.Info().Backend, device.ErrUnsupported)
	}
	if err != nil {
		return k, err
	}
	return s.realise(d, prepare)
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
	return k, err
}
