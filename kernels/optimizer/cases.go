// Package optimizer measures one step of Adam and of LAMB: on one device, and
// with the gradients summed over ranks by each of several schedules.
// docs/workloads.md defines the cases.
package optimizer

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
)

// Family is BenchmarkOptimizer.
func Family() perf.Family { return perf.Family{Name: "Optimizer", Cases: cases, Parse: parse} }

// A spec is what a case's name says.
type spec struct {
	op, schedule, dtype string
	n                   int64
	world               comm.World
}

// local is the schedule of one device by itself.
const local = "local"

func schedules(backend string) []string {
	all := []string{local, "baseline", "allreduce", "sharded", "fused"}
	if backend == device.CUDA {
		all = append(all, "overlap")
	}
	return all
}

func cases(t perf.Target) []perf.Case {
	var all []perf.Case
	for _, op := range []string{"adam", "lamb"} {
		for _, schedule := range schedules(t.Backend) {
			for _, dtype := range []string{"float32", "mixed"} {
				for power := 10; power <= 30; power++ {
					// Adam in float32 has every size of the published table.
					if (op != "adam" || dtype != "float32") && power%4 != 2 {
						continue
					}
					s := spec{op, schedule, dtype, 1 << power, t.World}
					if schedule == local {
						s.world = comm.World{}
					}
					c := s.asCase()
					c.Quick = s.isQuick(t.Backend)
					all = append(all, c)
				}
			}
		}
	}
	return all
}

// isQuick takes both kernels past the cache. GPUs have time for Adam's other
// schedules too, and a CPU for the two ends of them.
func (s spec) isQuick(backend string) bool {
	n, scheduled := int64(1<<22), s.schedule == "baseline" || s.schedule == "fused"
	if backend == device.CUDA {
		n, scheduled = 1<<26, true
	}
	if s.op == "lamb" {
		return s.n == n && s.dtype == "mixed" && s.schedule == local
	}
	return s.n == n && s.dtype == "float32" && (s.schedule == local || scheduled)
}

// gradient is the gradients' format. Weights and moments are float32.
func (s spec) gradient() device.Type {
	if s.dtype == "mixed" {
		return device.Float16
	}
	return device.Float32
}

func (s spec) ranks() int64 { return int64(max(s.world.Ranks, 1)) }

func (s spec) asCase() perf.Case {
	g, ranks := s.gradient().Size(), s.ranks()
	c := perf.Case{
		Name: fmt.Sprintf("op=%s/schedule=%s/dtype=%s/n=%d/%s", s.op, s.schedule, s.dtype, s.n, s.world),
		Work: perf.Work{Bytes: g * s.n, Bus: 2 * float64(ranks-1) / float64(ranks)}, Memory: (g+4)*s.n + (g+8)*s.n/ranks,
		SetupRank: s.setup,
	}
	switch s.schedule {
	case local:
		c.Work = perf.Work{Flops: 14 * s.n, Bytes: (g + 24) * s.n, Precision: device.Float32}
		if s.op == "lamb" { // a second pass, once the norms are known
			c.Work.Flops, c.Work.Bytes = 28*s.n, (g+36)*s.n
		}
		c.Memory, c.SetupRank = (g+12)*s.n, nil
		c.Setup = func(d device.Device) (perf.Kernel, error) { return s.setup(d, nil) }
	case "baseline", "allreduce":
		c.Memory = (2*g + 12) * s.n
	}
	return c
}

var namePattern = regexp.MustCompile(
	`^op=(adam|lamb)/schedule=(local|baseline|allreduce|sharded|fused|overlap)/dtype=(float32|mixed)/n=(\d+)/ranks=(\d+)/nodes=\d+(?:/launcher=mpi)?$`)

func parse(t perf.Target, name string) (perf.Case, error) {
	m := namePattern.FindStringSubmatch(name)
	if m == nil {
		return perf.Case{}, errors.New("expected op=adam|lamb/schedule=local|baseline|allreduce|sharded|fused|overlap/dtype=float32|mixed/n=N/ranks=N/nodes=N")
	}
	n, err := strconv.ParseInt(m[4], 10, 64)
	s := spec{m[1], m[2], m[3], n, comm.WorldOf(name)}
	switch {
	case err != nil || n < 1 || n > 1<<38:
		return perf.Case{}, errors.New("n must be 1 to 2^38")
	case (s.schedule == local) != (s.world.Ranks == 0):
		return perf.Case{}, errors.New("schedule=local has ranks=1/nodes=1, and the others at least 2 ranks on 1 to that many nodes")
	case s.schedule == "overlap" && t.Backend != device.CUDA:
		return perf.Case{}, errors.New("schedule=overlap needs GPUs")
	}
	return s.asCase(), nil
}
