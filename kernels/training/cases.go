// Package training measures a training step of a multi-layer perceptron, with its
// batch (dp), its layers' width (hp) and its depth (pp) split over ranks.
// docs/workloads.md defines the cases.
package training

import (
	"fmt"
	"slices"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// Family returns the cases of BenchmarkTraining.
func Family() perf.Family { return perf.Family{Name: "Training", Cases: cases, Parse: parse} }

// The implementations of the matrix products.
const (
	native = "native"
	cublas = "cublas"
)

// A spec is what a case's name says.
type spec struct {
	mlp.Step
	world comm.World
	impl  string
}

var (
	small     = mlp.Model{Layers: 8, Width: 256, Batch: 256}
	medium    = mlp.Model{Layers: 16, Width: 2048, Batch: 2048} // enough to fill a GPU
	published = mlp.Model{Layers: 64, Width: 8192, Batch: 8192} // that of DistIR's search
)

// A variant is a model, and the implementation of its products.
type variant struct {
	model mlp.Model
	impl  string
}

// variants lists those of the full suite. The quick suite has only the first.
func variants(t perf.Target) []variant {
	onGPU := t.Backend == device.CUDA
	hasModel := t.Model != mlp.Model{}
	switch {
	case onGPU && hasModel:
		return []variant{{t.Model, native}, {t.Model, cublas}}
	case onGPU:
		return []variant{{medium, native}, {published, cublas}, {published, native}}
	case hasModel:
		return []variant{{t.Model, native}}
	}
	return []variant{{small, native}}
}

// layouts lists the layout of a single device, then each one that takes all of the ranks.
func layouts(ranks int64) []mlp.Layout {
	all := []mlp.Layout{{DP: 1, HP: 1, PP: 1, Microbatches: 1}}
	for pp := int64(1); pp <= ranks; pp++ {
		microbatches := []int64{2, 4, 8, 16, 32}
		if pp == 1 {
			microbatches = []int64{1}
		}
		for hp := int64(1); hp*pp <= ranks; hp++ {
			if ranks%(hp*pp) != 0 {
				continue
			}
			for _, m := range microbatches {
				all = append(all, mlp.Layout{DP: ranks / hp / pp, HP: hp, PP: pp, Microbatches: m})
			}
		}
	}
	return all
}

// isQuick chooses the layouts that use only one kind of parallelism, and of the
// pipelines the one with 4 microbatches.
func isQuick(l mlp.Layout) bool {
	oneKind := max(l.DP, l.HP, l.PP) == l.Ranks()
	return oneKind && (l.PP == 1 || l.Microbatches == 4)
}

func cases(t perf.Target) []perf.Case {
	var all []perf.Case
	listed := variants(t)
	for i, v := range listed {
		for _, layout := range layouts(int64(t.World.Ranks)) {
			s := spec{Step: mlp.Step{Layout: layout, Model: v.model}, impl: v.impl}
			if s.Check() != nil {
				continue // the layout does not divide the model
			}
			if s.Ranks() > 1 {
				s.world = t.World
			}
			c := s.asCase()
			c.Quick = i == 0 && isQuick(layout)
			all = append(all, c)
		}
	}
	hasRanks := func(c perf.Case) bool { return c.SetupRank != nil }
	if !slices.ContainsFunc(all, hasRanks) {
		all = append(all, noLayoutFits(listed[0].model, t.World))
	}
	return all
}

// noLayoutFits is a case that is always skipped. Its reason tells the user why the suite
// has no case for these ranks.
func noLayoutFits(m mlp.Model, w comm.World) perf.Case {
	layout := mlp.Layout{DP: int64(w.Ranks), HP: 1, PP: 1, Microbatches: 1}
	s := spec{Step: mlp.Step{Layout: layout, Model: m}, world: w, impl: native}
	c := s.asCase()
	c.Quick = true
	c.Memory = 0 // so that it is not skipped for lack of memory instead
	c.SetupRank = func(device.Device, comm.Comm) (perf.Kernel, error) {
		return perf.Kernel{}, fmt.Errorf("%w: %w, nor does another layout fit; --model gives other sizes", device.ErrUnsupported, s.Check())
	}
	return c
}

func (s spec) asCase() perf.Case {
	weights := s.Layers * s.Width * s.Width
	c := perf.Case{
		Name: fmt.Sprintf("%s/%s", s.Step, s.world),
		Work: perf.Work{
			Flops: 6 * weights * s.Batch,
			// The weights forward and backward, their gradients, the inputs and the labels.
			Bytes:     4 * (3*weights + 2*s.Batch*s.Width),
			Precision: device.Float32,
			Samples:   s.Batch,
		},
		Memory: 4 * s.Elements(),
	}
	if s.impl != native {
		c.Name += "/impl=" + s.impl
	}
	if s.Ranks() == 1 {
		c.Setup = func(d device.Device) (perf.Kernel, error) { return s.setup(d, nil) }
	} else {
		c.SetupRank = s.setup
	}
	return c
}
