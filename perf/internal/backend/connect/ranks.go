//go:build linux && cgo

package connect

import (
	"errors"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cpudevice"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cudadevice"
	"github.com/kernelgate/kernelgate/perf/internal/backend/mpi"
	"github.com/kernelgate/kernelgate/perf/internal/backend/nccl"
	"github.com/kernelgate/kernelgate/perf/internal/backend/shm"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/measure/rank"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

// Carrier chooses the transport for a request to Join. relay is a Max by way of the run.
func Carrier(r protocol.Request, relay func([]int64) error) (rank.Carrier, error) {
	onOneThread := func() (*cpudevice.Device, error) {
		return cpudevice.Open(cpudevice.Options{Threads: 1, ISA: r.Target.ISA})
	}
	switch {
	case r.Target.Backend == device.CUDA:
		return rank.Carrier{Join: func(index int, progress *atomic.Int64) (sample.Device, rank.Transport, error) {
			a := &rank.Agreement{Index: index, Ranks: r.World.Ranks, Max: relay, Progress: progress}
			card, err := cudadevice.Open(r.Target.Device)
			if err != nil {
				return nil, nil, a.Agree(err)
			}
			t, err := nccl.Join(card, a, r.World, r.Tuning)
			return card, t, err
		}}, nil
	case r.World.Launched:
		if mpi.Started() == nil {
			return rank.Carrier{}, errors.New("this process has not started MPI")
		}
		return rank.Carrier{Join: func(int, *atomic.Int64) (sample.Device, rank.Transport, error) {
			d, err := opened(onOneThread())
			return d, mpi.Started(), err
		}}, mpi.Follow(r.Tuning)
	}
	d, err := onOneThread()
	if err != nil {
		return rank.Carrier{}, err
	}
	group, err := shm.New(r.World.Ranks, d.ISA(), r.Tuning)
	if err := errors.Join(err, d.Close()); err != nil {
		return rank.Carrier{}, err
	}
	return rank.Carrier{Close: group.Close, Join: func(index int, _ *atomic.Int64) (sample.Device, rank.Transport, error) {
		pin(index, r.World.Ranks)
		d, err := opened(onOneThread())
		return d, group.Seat(index), err
	}}, nil
}

// pin gives the calling thread a core of its own, if the ranks have all of the
// allowed ones. Otherwise the scheduler knows better which are free.
func pin(index, ranks int) {
	var allowed, mine unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil || allowed.Count() != ranks {
		return
	}
	for core := 0; index >= 0; core++ {
		if allowed.IsSet(core) {
			mine.Zero()
			mine.Set(core)
			index--
		}
	}
	_ = unix.SchedSetaffinity(0, &mine) // it runs unpinned too
}
