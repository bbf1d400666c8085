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

// blockThreads is the size of a block in the kernels of builtin.cu.
const blockThreads = 256

// builtinCall is a call of a kernel in builtin.cu.
func builtinCall(name string, blocks int64, args ...any) cuda.Call {
	return cuda.Call{
		PTX:     builtin.PTX,
		Name:    name,
		Blocks:  blocks,
		Threads: blockThreads,
		Args:    args,
	}
}

// Fill implements device.Device.
func (d *Device) Fill(b device.Buffer, t device.Type, seed uint32) error {
	n := b.Size / t.Size()
	blocks := min(n/blockThreads+1, 16*int64(d.card.sms))
	launch, err := d.Prepare(builtinCall("builtin_fill", blocks, b, n, int32(t), seed))
	if err != nil {
		return err
	}
	return launch()
}

// Ceilings implements sample.Device. The bandwidth is the better of the
// driver's copy and a kernel that only reads, over 20 times the L2 cache where
// memory allows.
func (d *Device) Ceilings() (sample.Ceilings, error) {
	c, err := d.measureCeilings()
	releaseErr := d.Release()
	return c, errors.Join(err, releaseErr)
}

func (d *Device) measureCeilings() (sample.Ceilings, error) {
	var c sample.Ceilings
	free, err := d.Available()
	if err != nil {
		return c, err
	}
	// The copy goes from one half of the buffer to the other.
	const blockBytes = 4 * 16 * blockThreads // what a block of builtin_read covers
	wantedHalf := min(10*int64(d.card.cache), free/4)
	half := max(wantedHalf/blockBytes, 1) * blockBytes
	b, err := device.Random(d, device.Float32, 2*half/4, 1)
	if err != nil {
		return c, err
	}

	const (
		chains   = 8 // as in builtin.cu
		unrolled = 32
		steps    = 64
	)
	blocks := 8 * int64(d.card.sms)
	flops := float64(2 * chains * unrolled * steps * blockThreads * blocks)
	var launchesPerSecond float64
	kernels := []struct {
		rate *float64
		work float64
		call cuda.Call
	}{
		{&c.Bandwidth, float64(b.Size), builtinCall("builtin_read", b.Size/blockBytes, b)},
		{&c.Float32, flops, builtinCall("builtin_peak32", blocks, b, int32(steps), float32(-0.999))},
		{&c.Float64, flops, builtinCall("builtin_peak64", blocks, b, int32(steps), -0.999)},
		{&launchesPerSecond, 1, cuda.Call{PTX: builtin.PTX, Name: "builtin_empty", Blocks: 1, Threads: 1}},
	}
	var peaks []sample.Peak
	for _, kernel := range kernels {
		launch, err := d.Prepare(kernel.call)
		if err != nil {
			return c, err
		}
		peaks = append(peaks, sample.Peak{Rate: kernel.rate, Work: kernel.work, Launch: launch})
	}
	copyHalf := func() error { return d.Copy(b.Slice(half, half), b.Slice(0, half)) }
	peaks = append(peaks, sample.Peak{Rate: &c.Bandwidth, Work: float64(b.Size), Launch: copyHalf})

	if err := sample.Peaks(d, backend.CUDA.Plan, peaks...); err != nil {
		return c, err
	}
	c.Launch = 1 / launchesPerSecond
	return c, nil
}
