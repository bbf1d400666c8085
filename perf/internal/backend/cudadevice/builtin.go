//go:build linux && cgo

package cudadevice

import (
	"errors"

	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/backend/builtin"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

const blockThreads = 256

// Fill implements device.Device.
func (d *Device) Fill(b device.Buffer, t device.Type, seed uint32) error {
	n := b.Size / t.Size()
	launch, err := d.Prepare(cuda.Call{
		PTX: builtin.PTX, Name: "builtin_fill", Blocks: min(n/blockThreads+1, 16*int64(d.card.sms)), Threads: blockThreads,
		Args: []any{b, n, int32(t), seed},
	})
	if err != nil {
		return err
	}
	return launch()
}

// Ceilings implements sample.Device. The bandwidth is the better of the
// driver's copy and a kernel that only reads, over 20 times the L2 cache where
// memory allows.
func (d *Device) Ceilings() (c sample.Ceilings, err error) {
	defer func() { err = errors.Join(err, d.Release()) }()
	free, err := d.Available()
	if err != nil {
		return c, err
	}
	const blockBytes = 4 * 16 * blockThreads // what a block of builtin_read covers
	half := max(min(10*int64(d.card.cache), free/4)/blockBytes, 1) * blockBytes
	b, err := device.Random(d, device.Float32, 2*half/4, 1)
	if err != nil {
		return c, err
	}

	const chains, unrolled = 8, 32 // as in builtin.cu
	const steps = 64
	blocks := 8 * int64(d.card.sms)
	flops := float64(2 * chains * unrolled * steps * blockThreads * blocks)
	var launches float64
	peaks := []sample.Peak{
		{Rate: &c.Bandwidth, Work: float64(b.Size)},
		{Rate: &c.Float32, Work: flops},
		{Rate: &c.Float64, Work: flops},
		{Rate: &launches, Work: 1},
		{Rate: &c.Bandwidth, Work: float64(b.Size), Launch: func() error { return d.Copy(b.Slice(half, half), b.Slice(0, half)) }},
	}
	for i, call := range []cuda.Call{
		{PTX: builtin.PTX, Name: "builtin_read", Blocks: b.Size / blockBytes, Threads: blockThreads, Args: []any{b}},
		{PTX: builtin.PTX, Name: "builtin_peak32", Blocks: blocks, Threads: blockThreads, Args: []any{b, int32(steps), float32(-0.999)}},
		{PTX: builtin.PTX, Name: "builtin_peak64", Blocks: blocks, Threads: blockThreads, Args: []any{b, int32(steps), -0.999}},
		{PTX: builtin.PTX, Name: "builtin_empty", Blocks: 1, Threads: 1},
	} {
		if peaks[i].Launch, err = d.Prepare(call); err != nil {
			return c, err
		}
	}
	if err := sample.Peaks(d, backend.CUDA.Plan, peaks...); err != nil {
		return c, err
	}
	c.Launch = 1 / launches
	return c, nil
}
