// Package optimizer measures one step of Adam and of LAMB: on one device, and
// with the gradients summed over ranks by each of several schedules.
// docs/workloads.md defines the cases.
//
// As in the papers, w is the weights, g the gradients, m and v the first and the
// second moments, and u the direction in which a step moves the weights.
package optimizer

import (
	"fmt"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
)

// Family returns the cases of BenchmarkOptimizer.
func Family() perf.Family { return perf.Family{Name: "Optimizer", Cases: cases, Parse: parse} }

// A spec is what a case's name says.
type spec struct {
	op, schedule, dtype string
	n                   int64 // the number of weights
	world               comm.World
}

// local is the schedule of one device by itself. schedules.go describes the others.
const local = "local"

func schedules(backend string) []string {
	all := []string{local, "baseline", "allreduce", "sharded", "fused"}
	if backend == device.CUDA {
		all = append(all, "overlap")
	}
	return all
}

// sizes goes from 2^10 to 2^30 weights. Adam in float32 has every power of two, as
// CoCoNet's published table does. The others have every fourth.
func sizes(op, dtype string) []int64 {
	step := 4
	if op == "adam" && dtype == "float32" {
		step = 1
	}
	var all []int64
	for power := 10; power <= 30; power += step {
		all = append(all, 1<<power)
	}
	return all
}

func cases(t perf.Target) []perf.Case {
	var all []perf.Case
	for _, op := range []string{"adam", "lamb"} {
		for _, schedule := range schedules(t.Backend) {
			for _, dtype := range []string{"float32", "mixed"} {
				for _, n := range sizes(op, dtype) {
					s := spec{op: op, schedule: schedule, dtype: dtype, n: n}
					if schedule != local {
						s.world = t.World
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

// isQuick chooses the quick suite: Adam and LAMB on one device, at a size that exceeds
// the cache. GPUs also have time for all of Adam's other schedules, and a CPU for the
// simplest of them and the most elaborate.
func (s spec) isQuick(backend string) bool {
	n := int64(1 << 22)
	if backend == device.CUDA {
		n = 1 << 26
	}
	switch {
	case s.n != n:
		return false
	case s.op == "lamb":
		return s.dtype == "mixed" && s.schedule == local
	case s.dtype != "float32":
		return false
	}
	return backend == device.CUDA || s.schedule == local || s.schedule == "baseline" || s.schedule == "fused"
}

// gradientType is the gradients' format. Weights and moments are always float32.
func (s spec) gradientType() device.Type {
	if s.dtype == "mixed" {
		return device.Float16
	}
	return device.Float32
}

func (s spec) ranks() int64 { return int64(max(s.world.Ranks, 1)) }

func (s spec) asCase() perf.Case {
	c := perf.Case{
		Name:   fmt.Sprintf("op=%s/schedule=%s/dtype=%s/n=%d/%s", s.op, s.schedule, s.dtype, s.n, s.world),
		Work:   s.work(),
		Memory: s.memory(),
	}
	if s.schedule == local {
		c.Setup = func(d device.Device) (perf.Kernel, error) { return s.setup(d, nil) }
	} else {
		c.SetupRank = s.setup
	}
	return c
}

// work counts the update on one device. On several it counts an allreduce of the gradients.
func (s spec) work() perf.Work {
	gradients := s.gradientType().Size() * s.n
	array := 4 * s.n // w, m or v
	switch {
	case s.schedule != local:
		ranks := float64(s.ranks())
		return perf.Work{Bytes: gradients, Bus: 2 * (ranks - 1) / ranks}
	case s.op == "lamb": // once the norms are known, a second pass reads w, m and v again
		return perf.Work{Flops: 28 * s.n, Bytes: gradients + 9*array, Precision: device.Float32}
	}
	// Adam reads and writes each of w, m and v.
	return perf.Work{Flops: 14 * s.n, Bytes: gradients + 6*array, Precision: device.Float32}
}

// memory is the bytes that one rank allocates.
func (s spec) memory() int64 {
	gradients := s.gradientType().Size() * s.n
	weights := 4 * s.n
	moments := 8 * s.n
	sums := gradients // over the ranks
	switch s.schedule {
	case local:
		return gradients + weights + moments
	case "baseline", "allreduce":
		return gradients + weights + moments + sums
	}
	return gradients + weights + (moments+sums)/s.ranks()
}
