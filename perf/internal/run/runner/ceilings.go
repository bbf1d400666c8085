package runner

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

// Ceilings measures the device's limits.
func (r *Runner) Ceilings(ctx context.Context) (sample.Ceilings, error) {
	w, err := r.open(ctx, r.Programs[0])
	if err != nil {
		return sample.Ceilings{}, err
	}
	defer w.stop()
	reply, err := w.ask(ctx, protocol.Request{Op: protocol.Ceilings}, max(r.Timeout, leastStart))
	r.echo(w, err != nil)
	if err != nil {
		return sample.Ceilings{}, fmt.Errorf("use %s: %w", r.devices[0].Name, err)
	}
	return reply.Ceilings, nil
}

// raiseCeilings is called before each round. A reading may meet a busy moment, so it
// takes another now and then, and keeps the best.
func (r *Runner) raiseCeilings(ctx context.Context, cases []Case) error {
	if !slices.ContainsFunc(cases, func(c Case) bool { return hasRoof(c.Case) }) {
		return nil
	}
	const roundsPerReading = 5
	r.roofedRounds++
	if r.roofedRounds%roundsPerReading != 1 {
		return nil
	}
	c, err := r.Ceilings(ctx)
	r.ceilings = sample.Ceilings{
		Bandwidth: max(r.ceilings.Bandwidth, c.Bandwidth),
		Float32:   max(r.ceilings.Float32, c.Float32),
		Float64:   max(r.ceilings.Float64, c.Float64),
		Launch:    c.Launch,
	}
	return err
}

func hasRoof(c protocol.Case) bool { return hasPrecision(c) && c.World().Ranks == 0 }

func hasPrecision(c protocol.Case) bool {
	return c.Precision == device.Float32 || c.Precision == device.Float64
}

// pastCache reports whether the data is so much larger than the last-level cache that
// nearly all of it comes from main memory.
func pastCache(c protocol.Case, copies int, info device.Info) bool {
	touched := c.Bytes
	if c.Memory > 0 {
		touched = min(touched, c.Memory)
	}
	if backend.Named(info.Backend).OnGPU {
		return float64(touched)*float64(max(copies, 1)) >= 2*float64(info.Cache)
	}
	return touched >= 3*info.Cache
}

// rooflineShare is the least time that the ceilings allow, as a share of the sample's.
// It reports false if no measured ceiling fits the case.
func rooflineShare(c protocol.Case, m protocol.Reply, info device.Info, ceilings sample.Ceilings) (float64, bool) {
	if !hasRoof(c) || ceilings.Bandwidth == 0 {
		return 0, false
	}
	peak := ceilings.Float64
	if c.Precision == device.Float32 {
		peak = ceilings.Float32
	}
	arithmetic := float64(c.Flops) / peak
	memory := float64(c.Bytes) / ceilings.Bandwidth
	if memory > arithmetic && !pastCache(c, m.Copies, info) {
		return 0, false // it is bound by a cache, whose bandwidth is not measured
	}
	share := max(arithmetic, memory) * 1e9 / m.Sample.Nanoseconds
	// A ceiling is the best rate that was seen, so a case just above it is at it. One
	// well above it has another, such as that of the tensor cores.
	const mostShare = 1.1
	return min(share, 1), share > 0 && share <= mostShare
}

// What no core of any processor does in a nanosecond. These are limits of the hardware
// and not measurements, so a busy machine cannot make a real rate look impossible.
const (
	coreFlops       = 6 * 64  // at 6 GHz, two float32 multiply-adds of 512 bits a cycle
	coreCacheBytes  = 6 * 192 // two such loads and a store
	coreMemoryBytes = 100
	// Matrix units and packed formats do so many times as much of narrower numbers.
	narrowFactor = 32
)

// A GPU's limits are multiples of its measured ceilings.
const (
	tensorCoreFactor = 128
	gpuCacheFactor   = 64
	gpuMemoryFactor  = 4
)

// limits returns the flops and the bytes a nanosecond that the hardware cannot reach
// for a case, or zero where that is unknown.
func limits(c protocol.Case, copies int, info device.Info, ceilings sample.Ceilings) (flops, bytes float64) {
	// A launch that passes over its data many times may get most of it from a cache.
	fromMemory := hasRoof(c) && pastCache(c, copies, info) && c.Bytes <= 2*c.Memory
	if backend.Named(info.Backend).OnGPU {
		if !hasRoof(c) {
			return 0, 0
		}
		factor := float64(gpuCacheFactor)
		if fromMemory {
			factor = gpuMemoryFactor
		}
		return tensorCoreFactor * ceilings.Float32 / 1e9, factor * ceilings.Bandwidth / 1e9
	}
	cores := float64(max(runtime.NumCPU(), c.World().Ranks))
	switch {
	case fromMemory:
		return cores * coreFlops, cores * coreMemoryBytes
	case hasPrecision(c):
		return cores * coreFlops, cores * coreCacheBytes
	}
	return cores * coreFlops * narrowFactor, cores * coreCacheBytes * narrowFactor
}

// checkRate refuses a sample that is too fast to be true.
func checkRate(c protocol.Case, m protocol.Reply, info device.Info, ceilings sample.Ceilings) error {
	mostFlops, mostBytes := limits(c, m.Copies, info, ceilings)
	const format = "impossible rate: %.4g %s, where this hardware cannot pass %.4g; the timed launches do not do the work that the case declares"
	if rate := float64(c.Flops) / m.Sample.Nanoseconds; mostFlops > 0 && rate > mostFlops {
		return fmt.Errorf(format, rate, "GFLOP/s", mostFlops)
	}
	if rate := float64(c.Bytes) / m.Sample.Nanoseconds; mostBytes > 0 && rate > mostBytes {
		return fmt.Errorf(format, rate, "GB/s", mostBytes)
	}
	return nil
}
