//go:build linux && cgo

package connect

import (
	"cmp"
	"errors"
	"runtime"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cpudevice"
	"github.com/kernelgate/kernelgate/perf/internal/backend/mpi"
	"github.com/kernelgate/kernelgate/perf/internal/backend/shm"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/measure/rank"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
	"github.com/kernelgate/kernelgate/perf/internal/sys/machine"
)

func identifyCPU(t protocol.Target) ([]device.Info, error) {
	d, err := openCPU(t)
	if err != nil {
		return nil, err
	}
	info := d.Info()
	info.Config[result.Driver] = "none"
	info.Config[result.PowerLimit] = result.Unknown
	return []device.Info{info}, d.Close()
}

func openCPU(t protocol.Target) (sample.Device, error) {
	threads := cmp.Or(t.Threads, machine.Cores())
	return asDevice(cpudevice.Open(cpudevice.Options{Threads: threads, ISA: t.ISA}))
}

// openRankDevice opens the CPU as one rank sees it, with a single thread.
func openRankDevice(t protocol.Target) (*cpudevice.Device, error) {
	return cpudevice.Open(cpudevice.Options{Threads: 1, ISA: t.ISA})
}

func cpuCarrier(r protocol.Request, _ func([]int64) error) (rank.Carrier, error) {
	if r.World.Launched {
		return mpiCarrier(r)
	}
	return sharedMemoryCarrier(r)
}

// mpiCarrier connects ranks that mpirun or srun has started.
func mpiCarrier(r protocol.Request) (rank.Carrier, error) {
	world := mpi.Started()
	if world == nil {
		return rank.Carrier{}, errors.New("this process has not started MPI")
	}
	if err := mpi.CheckTuning(r.Tuning); err != nil {
		return rank.Carrier{}, err
	}
	join := func(int, *atomic.Int64) (sample.Device, rank.Transport, error) {
		d, err := asDevice(openRankDevice(r.Target))
		return d, world, err
	}
	return rank.Carrier{Join: join}, nil
}

// sharedMemoryCarrier connects ranks that are threads of this process.
func sharedMemoryCarrier(r protocol.Request) (rank.Carrier, error) {
	// The group needs the instruction set that the ranks' devices will choose.
	probe, err := openRankDevice(r.Target)
	if err != nil {
		return rank.Carrier{}, err
	}
	isa := probe.ISA()
	if err := probe.Close(); err != nil {
		return rank.Carrier{}, err
	}
	group, err := shm.New(r.World.Ranks, isa, r.Tuning)
	if err != nil {
		return rank.Carrier{}, err
	}
	join := func(index int, _ *atomic.Int64) (sample.Device, rank.Transport, error) {
		pinRank(index, r.World.Ranks)
		d, err := asDevice(openRankDevice(r.Target))
		return d, group.Transport(index), err
	}
	return rank.Carrier{Join: join, Close: group.Close}, nil
}

// pinRank gives the calling thread a core of its own, if there are exactly as many ranks
// as allowed cores. Otherwise the scheduler knows better which cores are free.
func pinRank(index, ranks int) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil || allowed.Count() != ranks {
		return
	}
	var cores []int
	for core := 0; len(cores) <= index; core++ {
		if allowed.IsSet(core) {
			cores = append(cores, core)
		}
	}
	var own unix.CPUSet
	own.Set(cores[index])
	_ = unix.SchedSetaffinity(0, &own) // a rank runs unpinned too
}

func examineCPU(_ protocol.Target, f *findings) {
	f.addLibrary("Open MPI", "its mpirun cannot start ranks", mpi.Libraries["openmpi"]...)
	f.addLibrary("MPICH", "its mpirun cannot start ranks", mpi.Libraries["mpich"]...)
	f.addLibrary("OpenBLAS", "impl=openblas, which is only for comparison, is skipped", "libopenblas.so.0")
	if cores := machine.Cores(); cores < runtime.NumCPU() {
		f.add("cores", "%d of %d, within the container's quota; --threads chooses another number", cores, runtime.NumCPU())
	}
}
