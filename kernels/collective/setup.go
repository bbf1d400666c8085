package collective

import (
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
)

const (
	element = device.Float32
	root    = 0
)

// neighbours returns the ranks that a rank sends to and receives from: on the grid
// for a halo, and otherwise on a ring.
func (s spec) neighbours(rank int) (to, from int) {
	if s.op == "halo" {
		return s.grid.neighbours(rank, s.direction)
	}
	return grid{s.world.Ranks, 1, 1, 1}.neighbours(rank, 0)
}

func (s spec) setup(d device.Device, c comm.Comm) (k perf.Kernel, err error) {
	dstParts, srcParts := s.parts()
	src, err := device.Random(d, element, srcParts*s.count(), inputSeed(c.Rank()))
	if err != nil {
		return k, err
	}
	dst, err := device.Random(d, element, dstParts*s.count(), outputSeed)
	if err != nil {
		return k, err
	}
	to, from := s.neighbours(c.Rank())
	exchange := func() error { return c.SendRecv(element, dst, src, to, from) }
	launches := map[string]func() error{
		"allreduce":     func() error { return c.AllReduce(element, dst, src) },
		"broadcast":     func() error { return c.Broadcast(element, dst, src, root) },
		"reduce":        func() error { return c.Reduce(element, dst, src, root) },
		"allgather":     func() error { return c.AllGather(element, dst, src) },
		"reducescatter": func() error { return c.ReduceScatter(element, dst, src) },
		"alltoall":      func() error { return c.AllToAll(element, dst, src) },
		"sendrecv":      exchange,
		"halo":          exchange,
	}
	k.Launch = launches[s.op]
	k.Verify = func() error { return s.verify(d, c.Rank(), dst) }
	return k, nil
}
