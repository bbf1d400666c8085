//go:build linux && cgo

package training

import (
	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
)

func (s spec) setup(d device.Device, c comm.Comm) (k perf.Kernel, err error) {
	p := &program{shard: shard{Step: s.Step}, d: d, impl: s.impl, world: c}
	p.engine, err = kit.On(d, onCPU, onGPU)
	if err != nil {
		return k, err
	}
	// Every rank has to take part in a Split. So that comes before the allocations, in
	// which one rank could fail and leave the others waiting.
	if c != nil {
		p.place(int64(c.Rank()))
		p.acrossWidth, err = c.Split(c.Rank() / int(s.HP))
		if err != nil {
			return k, err
		}
		p.acrossBatch, err = c.Split(c.Rank() % int(s.HP*s.PP))
		if err != nil {
			return k, err
		}
	}
	if err := p.fill(d, p.engine); err != nil {
		return k, err
	}
	if err := p.build(); err != nil {
		return k, err
	}
	return perf.Kernel{
		Launch:    p.launch,
		Verify:    func() error { return p.verify(d) },
		Libraries: p.libraries,
	}, nil
}
