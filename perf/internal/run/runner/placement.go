package runner

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

// MostLocalRanks limits the ranks that need no launcher. Each is a thread or a GPU.
const MostLocalRanks = 1024

// A placement says where one worker of a workerGroup runs, and which ranks it holds.
type placement struct {
	protocol.Placement
	host     process.Host
	deviceID string
	inPlace  bool     // see process.Program.InPlace
	env      []string // further variables for the worker
}

func (p placement) String() string {
	if p.Ranks > 1 {
		return fmt.Sprintf("ranks 0 to %d on %s", p.Ranks-1, p.host.Name())
	}
	return fmt.Sprintf("rank %d on %s", p.Rank, p.host.Name())
}

// adapt returns a program as it must be started in this placement.
func (p placement) adapt(program process.Program) process.Program {
	program.InPlace = program.InPlace || p.inPlace
	program.Env = slices.Concat(program.Env, p.env)
	return program
}

// placeOnHosts puts one rank on each of a launcher's hosts. The ranks have no devices yet.
func placeOnHosts(hosts []process.Host) ([]placement, comm.World) {
	ranksOnNode := map[string]int{}
	for _, host := range hosts {
		ranksOnNode[host.Name()]++
	}
	placements := make([]placement, len(hosts))
	for i, host := range hosts {
		placements[i] = placement{
			Placement: protocol.Placement{Rank: i, Ranks: 1, OnNode: ranksOnNode[host.Name()]},
			host:      host,
		}
	}
	return placements, comm.World{Ranks: len(hosts), Nodes: len(ranksOnNode), Launched: true}
}

// place decides where the ranks of a world run, or says why they cannot.
func (r *Runner) place(world comm.World) (placements []placement, skipReason string) {
	onGPUs := r.Traits().OnGPU
	switch {
	case world.Launched && onGPUs:
		return r.resolveSharedGPUs(slices.Clone(r.launched))
	case world.Launched:
		return slices.Clone(r.launched), ""
	case world.Ranks > MostLocalRanks:
		return nil, fmt.Sprintf("more than %d ranks need a launcher", MostLocalRanks)
	case onGPUs:
		return r.placeOnLocalGPUs(world.Ranks)
	}
	// On a CPU one worker holds all of the ranks, as threads.
	all := placement{
		Placement: protocol.Placement{Ranks: world.Ranks, OnNode: world.Ranks},
		host:      process.Local{},
		deviceID:  r.devices[0].ID,
	}
	return []placement{all}, ""
}

// placeOnLocalGPUs gives each rank a worker, on one of this machine's GPUs.
func (r *Runner) placeOnLocalGPUs(ranks int) (placements []placement, skipReason string) {
	if len(r.devices) == 1 && !r.ShareGPUs {
		return nil, "there is one GPU, and ranks need one each"
	}
	if len(r.devices) < ranks && !r.ShareGPUs {
		return nil, fmt.Sprintf("there are %d GPUs, and %d ranks need one each", len(r.devices), ranks)
	}
	first := r.devices[0]
	for i := range ranks {
		gpu := r.devices[i%len(r.devices)]
		if gpu.Class != first.Class {
			return nil, fmt.Sprintf("%s is not of the class of %s; choose GPUs of one with CUDA_VISIBLE_DEVICES", gpu.ID, first.ID)
		}
		placements = append(placements, placement{
			Placement: protocol.Placement{Rank: i, Ranks: 1, OnNode: ranks},
			host:      process.Local{},
			deviceID:  gpu.ID,
		})
	}
	return r.resolveSharedGPUs(placements)
}

// resolveSharedGPUs refuses placements that put two ranks on one GPU. With ShareGPUs it
// makes NCCL accept them instead.
func (r *Runner) resolveSharedGPUs(placements []placement) (resolved []placement, skipReason string) {
	first, second, found := findSharedDevice(placements)
	if !found {
		return placements, ""
	}
	if !r.ShareGPUs && first.deviceID != second.deviceID {
		return nil, fmt.Sprintf("%s and %s have MIG instances, and NCCL needs a whole GPU for each", first, second)
	}
	if !r.ShareGPUs {
		return nil, fmt.Sprintf("there is one GPU for %s and %s, and ranks need one each", first, second)
	}
	// NCCL lets ranks share a GPU only if they seem to be on separate nodes.
	for i := range placements {
		placements[i].env = []string{"NCCL_HOSTID=rank" + strconv.Itoa(i), "NCCL_SOCKET_IFNAME=lo", "NCCL_IB_DISABLE=1"}
	}
	return placements, ""
}

// findSharedDevice returns the first two placements that have the same device. The MIG instances
// of a host count as one, because NCCL takes the slices of a card for the card.
func findSharedDevice(placements []placement) (first, second placement, found bool) {
	owners := map[string]placement{}
	for _, p := range placements {
		key := p.deviceID
		if backend.IsMIG(p.deviceID) {
			key = "MIG on " + p.host.Name()
		}
		if owner, taken := owners[key]; taken {
			return owner, p, true
		}
		owners[key] = p
	}
	return placement{}, placement{}, false
}
