package optimizer

import (
	"errors"
	"regexp"
	"strconv"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
)

var namePattern = regexp.MustCompile(`^op=(adam|lamb)/schedule=(local|baseline|allreduce|sharded|fused|overlap)` +
	`/dtype=(float32|mixed)/n=(\d+)/ranks=\d+/nodes=\d+(?:/launcher=mpi)?$`)

func parse(t perf.Target, name string) (perf.Case, error) {
	match := namePattern.FindStringSubmatch(name)
	if match == nil {
		return perf.Case{}, errors.New("expected op=adam|lamb/schedule=local|baseline|allreduce|sharded|fused|overlap" +
			"/dtype=float32|mixed/n=N/ranks=N/nodes=N")
	}
	n, err := strconv.ParseInt(match[4], 10, 64)
	if err != nil || n < 1 || n > 1<<38 {
		return perf.Case{}, errors.New("n must be 1 to 2^38")
	}
	s := spec{op: match[1], schedule: match[2], dtype: match[3], n: n, world: comm.WorldOf(name)}
	hasRanks := s.world.Ranks > 0
	needsRanks := s.schedule != local
	if hasRanks != needsRanks {
		return perf.Case{}, errors.New("schedule=local has ranks=1/nodes=1, and the others at least 2 ranks on 1 to that many nodes")
	}
	if s.schedule == "overlap" && t.Backend != device.CUDA {
		return perf.Case{}, errors.New("schedule=overlap needs GPUs")
	}
	return s.asCase(), nil
}
