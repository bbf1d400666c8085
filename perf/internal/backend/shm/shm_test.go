//go:build linux && cgo

package shm

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/cpu"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cpudevice"
	"github.com/kernelgate/kernelgate/perf/internal/measure/rank"
)

// together runs a test on every rank of a group.
func together(t *testing.T, ranks int, isa cpu.ISA, tuning comm.Tuning, test func(device.Device, *rank.Rank)) {
	g, err := New(ranks, isa, tuning)
	require.NoError(t, err)
	defer g.Close()
	var group sync.WaitGroup
	for i := range ranks {
		d, err := cpudevice.Open(cpudevice.Options{Threads: 1})
		require.NoError(t, err)
		group.Go(func() {
			r := rank.New(g.Transport(i), i, ranks, new(atomic.Int64))
			test(d, r)
			assert.NoError(t, r.Release())
			assert.NoError(t, d.Close())
		})
	}
	group.Wait()
}

// A trial is one call, on parts of n elements.
type trial struct {
	kind    rank.Kind
	t       device.Type
	n       int64
	root    int
	inPlace bool
}

func (c trial) run(d device.Device, r *rank.Rank) error {
	me := int64(r.Rank())
	ranks := int64(r.Size())
	size := c.n * c.t.Size()
	dstParts, srcParts := int64(1), int64(1)
	if c.kind == rank.AllGather || c.kind == rank.AllToAll {
		dstParts = ranks
	}
	if c.kind == rank.ReduceScatter || c.kind == rank.AllToAll {
		srcParts = ranks
	}
	const untouched = 99
	padded, _ := device.Random(d, c.t, dstParts*c.n+64, untouched)
	dst := padded.Slice(0, dstParts*size)
	src, _ := d.Alloc(srcParts * size)
	if c.inPlace && c.kind == rank.AllReduce {
		src = dst
	} else if c.inPlace && c.kind == rank.AllGather {
		src = dst.Slice(me*size, size)
	}
	_ = d.Fill(src, c.t, uint32(me))
	from := (r.Rank() + c.root) % r.Size()
	if err := []func() error{
		func() error { return r.AllReduce(c.t, dst, src) },
		func() error { return r.Reduce(c.t, dst, src, c.root) },
		func() error { return r.ReduceScatter(c.t, dst, src) },
		func() error { return r.Broadcast(c.t, dst, src, c.root) },
		func() error { return r.AllGather(c.t, dst, src) },
		func() error { return r.AllToAll(c.t, dst, src) },
		func() error { return r.SendRecv(c.t, dst, src, (r.Rank()+r.Size()-c.root)%r.Size(), from) },
	}[c.kind](); err != nil {
		return err
	}
	got := make([]float64, dstParts*c.n+64)
	_ = device.Floats(d, got, padded, c.t, 0)
	for at, v := range got {
		i := int64(at) % c.n
		part := int64(at) / c.n
		if srcParts > 1 {
			i += me * c.n
		}
		var want, tolerance float64
		switch {
		case part >= dstParts || c.kind == rank.Reduce && r.Rank() != c.root:
			want = device.Value(c.t, untouched, int64(at))
		case c.kind <= rank.ReduceScatter:
			for other := range uint32(ranks) {
				want += device.Value(c.t, other, i)
			}
			tolerance = float64(ranks*(ranks-2)) * c.t.Epsilon() / 2
		case c.kind == rank.Broadcast:
			want = device.Value(c.t, uint32(c.root), i)
		case c.kind == rank.SendRecv:
			want = device.Value(c.t, uint32(from), i)
		default:
			want = device.Value(c.t, uint32(part), i)
		}
		if !(v-want <= tolerance && want-v <= tolerance) {
			return fmt.Errorf("element %d on rank %d is %v, not %v", at, me, v, want)
		}
	}
	return nil
}

func TestEveryAlgorithmOnRandomShapes(t *testing.T) {
	defer func(usual int64) { bypassFrom = usual }(bypassFrom)
	bypassFrom = 100_000
	isas := cpudevice.ISAs()
	sizes := []int{2, 3, 4, 8}
	if testing.Short() {
		isas = []cpu.ISA{cpudevice.BestISA()}
		sizes = []int{2, 3}
	}
	for _, isa := range isas {
		t.Run(isa.String(), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(isa), 1))
			for _, ranks := range sizes {
				for _, algorithm := range []string{"ring", "tree"} {
					tuning := comm.Tuning{Algorithm: algorithm, Channels: 1 + random.IntN(3)}
					var trials []trial
					for i := range 2 * int(rank.Barrier) {
						c := trial{rank.Kind(i / 2), []device.Type{device.Float16, device.Float32, device.Float64}[random.IntN(3)], 0, random.IntN(ranks), random.IntN(2) == 0}
						most := []int64{200, 600_000}[i%2] // bytes; the second takes several steps
						if c.kind == rank.AllGather || c.kind == rank.AllToAll {
							most /= 2
						}
						c.n = (most/4 + random.Int64N(most)) / c.t.Size()
						if algorithm == "ring" || c.kind <= rank.Reduce || c.kind == rank.Broadcast {
							trials = append(trials, c)
						}
					}
					together(t, ranks, isa, tuning, func(d device.Device, r *rank.Rank) {
						for _, c := range trials {
							assert.NoError(t, c.run(d, r), "%+v on %d ranks with %+v", c, ranks, tuning)
						}
					})
				}
			}
		})
	}
}

func TestMistakesAreRefusedBeforeAnythingMoves(t *testing.T) {
	const f = device.Float32
	together(t, 2, 0, comm.Tuning{Algorithm: "tree"}, func(d device.Device, r *rank.Rank) {
		b, _ := d.Alloc(1024)
		x, y := b.Slice(0, 64), b.Slice(512, 64)
		assert.ErrorContains(t, r.AllReduce(device.BFloat16, x, y), "the type must be")
		assert.ErrorContains(t, r.AllReduce(f, x, b.Slice(4, 64)), "overlap")
		assert.ErrorContains(t, r.AllGather(f, x, y), "equal parts")
		assert.ErrorContains(t, r.AllToAll(f, x.Slice(0, 12), y.Slice(0, 12)), "equal parts")
		assert.ErrorContains(t, r.Broadcast(f, x, y, 2), "the ranks are 0 to 1")
		assert.ErrorIs(t, r.ReduceScatter(f, x.Slice(0, 32), y), device.ErrUnsupported)
	})
	_, err := New(2, 0, comm.Tuning{Algorithm: "nvls"})
	assert.ErrorIs(t, err, device.ErrUnsupported)
}

// Ranks 0 and 2 form a group and then exchange one way, while rank 1 takes no part.
func TestGroupsAndExchangesLeaveTheOthersAlone(t *testing.T) {
	together(t, 3, cpudevice.ISAs()[0], comm.Tuning{}, func(d device.Device, r *rank.Rank) {
		b, _ := device.Random(d, device.Float64, 1, uint32(r.Rank()))
		assert.ErrorContains(t, r.Exchange(device.Float64, b, device.Buffer{}, r.Rank()), "the peer is another")
		g, err := r.Split(r.Rank() % 2)
		if !assert.NoError(t, err) || r.Rank() == 1 {
			assert.Nil(t, g)
			return
		}
		assert.Equal(t, r.Rank()/2, g.Rank())
		assert.NoError(t, g.AllReduce(device.Float64, b, b))
		got := make([]float64, 1)
		want := device.Value(device.Float64, 0, 0) + device.Value(device.Float64, 2, 0)
		if r.Rank() == 0 {
			assert.NoError(t, r.Exchange(device.Float64, device.Buffer{}, b, 2))
		} else {
			b, _ = device.Random(d, device.Float64, 1, 9)
			assert.NoError(t, r.Exchange(device.Float64, b, device.Buffer{}, 0))
		}
		assert.NoError(t, device.Floats(d, got, b, device.Float64, 0))
		assert.Equal(t, []float64{want}, got)
	})
}
