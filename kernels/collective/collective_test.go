//go:build linux && cgo

package collective

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/kernels/internal/kittest"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/perftest"
)

// firstOfRing is rank 0 of a ring, whose other ranks are only imagined.
type firstOfRing struct {
	comm.Comm
	d device.Device
}

func (firstOfRing) Rank() int { return 0 }

func (r firstOfRing) SendRecv(t device.Type, dst, _ device.Buffer, _, from int) error {
	return r.d.Fill(dst, t, inputSeed(from))
}

func TestOneSmallCase(t *testing.T) {
	s := spec{op: "sendrecv", bytes: 4 * 1009, world: comm.World{Ranks: 3, Nodes: 1}}
	c := s.asCase()
	c.Setup = func(d device.Device) (perf.Kernel, error) { return c.SetupRank(d, firstOfRing{d: d}) }
	require.NoError(t, perftest.Conform(perftest.CPU(t, 1), c))
}

func TestCollectives(t *testing.T) {
	kittest.SkipIfShort(t)
	perftest.ConformRanks(t, func(target perf.Target) (names []string) {
		add := func(s spec) {
			s.world = target.World
			names = append(names, "Collective/"+s.asCase().Name)
		}
		for _, op := range ops {
			for _, bytes := range []int64{28, 1024, 4 * 1009, 4 * 200_003} {
				add(spec{op: op, bytes: bytes})
			}
		}
		for _, direction := range []int{3, 7} {
			add(spec{op: "halo", bytes: 4608, direction: direction, grid: defaultGrid(target.World.Ranks)})
		}
		if !target.World.Launched {
			add(spec{op: "allreduce", bytes: 4 * 200_003, tuning: comm.Tuning{Algorithm: "tree", Protocol: "simple", Channels: 2}})
		}
		return names
	})
}

func TestVerifyNoticesOneWrongElement(t *testing.T) {
	d := perftest.CPU(t, 1)
	const n = mostTerms + 1001 // so that it is sampled
	s := spec{op: "sendrecv", bytes: 4 * n, world: comm.World{Ranks: 3, Nodes: 1}}
	dst, err := device.Random(d, element, n, inputSeed(2))
	require.NoError(t, err)
	require.NoError(t, s.verify(d, 0, dst))
	require.ErrorContains(t, s.verify(d, 1, dst), "element 0 of", "another rank's data")
	last := math.Float32bits(float32(device.Value(element, inputSeed(2), n-1)))
	require.NoError(t, d.Write(dst.Slice(4*(n-1), 4), binary.LittleEndian.AppendUint32(nil, last^1)))
	require.ErrorContains(t, s.verify(d, 0, dst), "element 8389608 of")
}
