// Package collective measures collectives as nccl-tests does. It also measures a halo
// exchange between neighbouring ranks, as the Communications table of Grid, the lattice
// QCD library, does. docs/workloads.md defines the cases.
package collective

import (
	"fmt"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
)

// Family returns the cases of BenchmarkCollective.
func Family() perf.Family { return perf.Family{Name: "Collective", Cases: cases, Parse: parse} }

// ops are the collectives of nccl-tests. The one further op is halo.
var ops = []string{"allreduce", "broadcast", "reduce", "allgather", "reducescatter", "alltoall", "sendrecv"}

// A spec is what a case's name says.
type spec struct {
	op        string
	bytes     int64
	world     comm.World
	direction int  // of a halo
	grid      grid // of a halo
	tuning    comm.Tuning
}

func cases(t perf.Target) []perf.Case {
	var all []perf.Case
	add := func(s spec, quick bool) {
		if s.count() > 0 {
			c := s.asCase()
			c.Quick = quick
			all = append(all, c)
		}
	}
	for _, op := range ops {
		for bytes := int64(1 << 10); bytes <= 1<<30; bytes *= 2 {
			add(spec{op: op, bytes: bytes, world: t.World}, isQuick(t, op, bytes))
		}
	}
	g := defaultGrid(t.World.Ranks)
	for _, l := range []int64{16, 24, 32} {
		for direction := range 2 * len(g) {
			if g.isSplit(direction) {
				add(spec{op: "halo", bytes: haloBytes(l), world: t.World, direction: direction, grid: g}, false)
			}
		}
	}
	return all
}

// haloBytes is the size of Grid's packet for a face of l^3 sites.
func haloBytes(l int64) int64 { return l * l * l * 12 * 96 }

// isQuick chooses the quick suite. On GPUs it has every collective at a large size, and
// allreduce at small ones too, for its latency. A CPU has time for only a few. Its latency
// is left out, because that varies threefold with the cores that a virtual machine is given.
func isQuick(t perf.Target, op string, bytes int64) bool {
	if t.Backend == device.CUDA {
		return bytes == 64<<20 || (op == "allreduce" && (bytes == 1<<10 || bytes == 1<<20))
	}
	return bytes == 16<<20 && (op == "allreduce" || op == "alltoall" || op == "sendrecv")
}

// parts is how many equal parts a rank's output and input have: one, or one for each rank.
func (s spec) parts() (dst, src int64) {
	ranks := int64(s.world.Ranks)
	switch s.op {
	case "allgather":
		return ranks, 1
	case "reducescatter":
		return 1, ranks
	case "alltoall":
		return ranks, ranks
	}
	return 1, 1
}

// count is the number of float32 elements in a part. Bytes that do not divide among
// the parts are left out.
func (s spec) count() int64 {
	dst, src := s.parts()
	return s.bytes / 4 / max(dst, src)
}

func (s spec) asCase() perf.Case {
	dst, src := s.parts()
	return perf.Case{
		Name:      s.name(),
		Work:      s.work(),
		Memory:    4 * s.count() * (dst + src),
		SetupRank: s.setup,
		Tuning:    s.tuning,
	}
}

func (s spec) name() string {
	name := fmt.Sprintf("op=%s/bytes=%d/%s", s.op, s.bytes, s.world)
	if s.op == "halo" {
		name += fmt.Sprintf("/dir=%d", s.direction)
		if s.grid != defaultGrid(s.world.Ranks) {
			name += "/grid=" + s.grid.String()
		}
	}
	if t := s.tuning; t != (comm.Tuning{}) {
		name += fmt.Sprintf("/algo=%s/proto=%s/channels=%d", t.Algorithm, t.Protocol, t.Channels)
	}
	return name
}

// work counts a collective as nccl-tests does. It counts a halo as Grid does: as the
// bytes that all of one node's ranks send and receive.
func (s spec) work() perf.Work {
	if s.op == "halo" {
		return perf.Work{Bytes: 2 * s.bytes * int64(s.world.Ranks) / int64(s.world.Nodes)}
	}
	dst, src := s.parts()
	parts := max(dst, src)
	ranks := float64(s.world.Ranks)
	work := perf.Work{Bytes: 4 * s.count() * parts, Bus: 1}
	switch {
	case s.op == "allreduce":
		work.Bus = 2 * (ranks - 1) / ranks
	case parts > 1:
		work.Bus = (ranks - 1) / ranks
	}
	return work
}
