package training

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// namePattern splits a name into the step, the world and the implementation.
var namePattern = regexp.MustCompile(`^(.*?)(/ranks=\d+/nodes=\d+(?:/launcher=mpi)?)?(/impl=cublas)?$`)

func parse(t perf.Target, name string) (perf.Case, error) {
	match := namePattern.FindStringSubmatch(name)
	if match == nil {
		return perf.Case{}, errors.New("expected a name of one line")
	}
	step, err := mlp.Parse(match[1])
	if err != nil {
		return perf.Case{}, err
	}
	s := spec{Step: step, world: comm.WorldOf(name), impl: native}
	// A name without its world still makes a case, so that the harness can tell the user
	// that case's whole name.
	hasWorld := match[2] != ""
	if !hasWorld && s.Ranks() > 1 {
		s.world = comm.World{Ranks: int(s.Ranks()), Nodes: 1}
	}
	if match[3] != "" {
		s.impl = cublas
	}
	if ranks := int64(max(s.world.Ranks, 1)); s.Ranks() != ranks {
		return perf.Case{}, fmt.Errorf("dp × hp × pp is %d, which does not match the ranks, %d", s.Ranks(), ranks)
	}
	if s.impl == cublas && t.Backend != device.CUDA {
		return perf.Case{}, errors.New("impl=cublas needs a GPU")
	}
	return s.asCase(), nil
}
