package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

// MostLocalRanks limits the ranks that need no launcher. Each is a thread or a GPU.
const MostLocalRanks = 1024

// A seat is the place of one worker of a crew.
type seat struct {
	protocol.Seat
	host    process.Host
	device  string // its ID
	inPlace bool
	env     []string
}

func (s seat) String() string {
	if s.Ranks > 1 {
		return fmt.Sprintf("ranks 0 to %d on %s", s.Ranks-1, s.host.Name())
	}
	return fmt.Sprintf("rank %d on %s", s.Rank, s.host.Name())
}

// launchedSeats has a seat on each of a launcher's hosts, and no devices yet.
func launchedSeats(hosts []process.Host) ([]seat, comm.World) {
	perNode := map[string]int{}
	for _, h := range hosts {
		perNode[h.Name()]++
	}
	seats := make([]seat, len(hosts))
	for i, h := range hosts {
		seats[i] = seat{Seat: protocol.Seat{Rank: i, Ranks: 1, OnNode: perNode[h.Name()]}, host: h}
	}
	return seats, comm.World{Ranks: len(hosts), Nodes: len(perNode), Launched: true}
}

// identifyLaunched gives each rank a device, and returns those of rank 0. The
// ranks of a node take the GPUs that they see in turn.
func (r *Runner) identifyLaunched(ctx context.Context) ([]device.Info, error) {
	if r.Target.Device != "" {
		return nil, errors.New("under a launcher each rank takes a GPU of its own; choose them with CUDA_VISIBLE_DEVICES, not with --device")
	}
	c, err := board(ctx, r.launched, r.Programs[0])
	if err != nil {
		return nil, err
	}
	defer c.stop()
	replies, err := c.askEach(ctx, protocol.Request{Op: protocol.Identify, Target: r.Target}, max(r.Timeout, leastStart))
	r.echo(c, err != nil)
	if err != nil {
		return nil, err
	}
	taken := map[string]int{}
	var drivers []string
	for i, reply := range replies {
		s := &r.launched[i]
		if reply.Error != "" {
			return nil, fmt.Errorf("%s: %s", s, reply.Error)
		}
		mine, first := reply.Devices[taken[s.host.Name()]%len(reply.Devices)], replies[0].Devices[0]
		if taken[s.host.Name()]++; mine.Class != first.Class || mine.Name != first.Name {
			return nil, fmt.Errorf("%s has %s, and rank 0 has %s; the ranks need one kind of hardware", s, cmp.Or(mine.Class, mine.Name), cmp.Or(first.Class, first.Name))
		}
		s.device, s.inPlace = mine.ID, backend.Named(mine.Backend).OnHost
		drivers = append(drivers, reply.Devices[0].Config[result.Driver])
	}
	slices.Sort(drivers)
	replies[0].Devices[0].Config[result.Driver] = strings.Join(slices.Compact(drivers), " and ")
	return replies[0].Devices, nil
}

// seats places the ranks of a world, or says why that cannot be done.
func (r *Runner) seats(w comm.World) (seats []seat, obstacle string) {
	onGPUs := r.Traits().OnGPU
	switch {
	case w.Launched:
		seats = slices.Clone(r.launched)
	case w.Ranks > MostLocalRanks:
		return nil, fmt.Sprintf("more than %d ranks need a launcher", MostLocalRanks)
	case !onGPUs:
		return []seat{{Seat: protocol.Seat{Ranks: w.Ranks, OnNode: w.Ranks}, host: process.Local{}, device: r.devices[0].ID}}, ""
	case len(r.devices) == 1 && !r.ShareGPUs:
		return nil, "there is one GPU, and ranks need one each"
	case len(r.devices) < w.Ranks && !r.ShareGPUs:
		return nil, fmt.Sprintf("there are %d GPUs, and %d ranks need one each", len(r.devices), w.Ranks)
	default:
		for i := range w.Ranks {
			d := r.devices[i%len(r.devices)]
			if d.Class != r.devices[0].Class {
				return nil, fmt.Sprintf("%s is not of the class of %s; choose GPUs of one with CUDA_VISIBLE_DEVICES", d.ID, r.devices[0].ID)
			}
			seats = append(seats, seat{Seat: protocol.Seat{Rank: i, Ranks: 1, OnNode: w.Ranks}, host: process.Local{}, device: d.ID})
		}
	}
	owners := map[string]seat{}
	for _, s := range seats {
		owner, shared := owners[s.device]
		if owners[s.device] = s; !shared || !onGPUs {
			continue
		}
		if !r.ShareGPUs {
			return nil, fmt.Sprintf("there is one GPU for %s and %s, and ranks need one each", owner, s)
		}
		for i := range seats { // NCCL allows it only to ranks that seem to be on separate nodes
			seats[i].env = []string{"NCCL_HOSTID=rank" + strconv.Itoa(i), "NCCL_SOCKET_IFNAME=lo", "NCCL_IB_DISABLE=1"}
		}
	}
	return seats, ""
}

// Lock waits until no other run uses the devices that the cases need.
func (r *Runner) Lock(ctx context.Context, cases []Case) (release func(), err error) {
	needed := []seat{{host: process.Local{}, device: r.devices[0].ID}}
	worlds := map[comm.World]bool{}
	for _, c := range cases {
		if c.Devices > 1 && len(r.devices) > 1 {
			needed = append(needed, seat{host: process.Local{}, device: r.devices[1].ID})
		}
		if w := c.World(); w.Ranks > 0 && !worlds[w] {
			seats, _ := r.seats(w)
			needed, worlds[w] = append(needed, seats...), true
		}
	}
	// Every run takes them in one order, so that no two wait for each other.
	order := func(a, b seat) int {
		return cmp.Or(cmp.Compare(a.host.Name(), b.host.Name()), cmp.Compare(a.device, b.device))
	}
	slices.SortStableFunc(needed, order)
	var releases []func()
	release = func() {
		for _, f := range releases {
			f()
		}
	}
	for _, s := range slices.CompactFunc(needed, func(a, b seat) bool { return order(a, b) == 0 }) {
		name, where := s.device, ""
		if s.host.Name() != (process.Local{}).Name() {
			// Hosts may share the folder of locks, and every CPU has the same ID.
			if where = " on " + s.host.Name(); r.Traits().OnHost {
				name += "-" + s.host.Name()
			}
		}
		unlock, err := s.host.Lock(ctx, name, func(path string) {
			r.Log.Printf("waiting for another run to finish with %s%s (it holds %s)", r.devices[0].Name, where, path)
		})
		if err != nil {
			release()
			return nil, err
		}
		releases = append(releases, unlock)
	}
	return release, nil
}
