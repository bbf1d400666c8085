package comm

import (
	"fmt"
	"regexp"
	"strconv"
)

// A World is the ranks that a case runs on. The zero value means one device by itself.
type World struct {
	Ranks, Nodes int
	// Launched says that mpirun or srun starts the ranks. That is always so on
	// several nodes.
	Launched bool
}

const launched = "/launcher=mpi"

// String is the part of a case's name that identifies the world. On one node the ranks may
// start with or without a launcher, so the name of a launched world ends in "/launcher=mpi".
func (w World) String() string {
	name := fmt.Sprintf("ranks=%d/nodes=%d", max(w.Ranks, 1), max(w.Nodes, 1))
	if w.Launched && w.Nodes == 1 {
		name += launched
	}
	return name
}

var worldInName = regexp.MustCompile(`(?:^|/)ranks=(\d{1,7})/nodes=(\d{1,7})(` + launched + `)?(?:/|$)`)

// WorldOf reads a World back from a case's name that contains its String. It returns the zero
// value if the name has none, or one with fewer than two ranks or more nodes than ranks.
func WorldOf(name string) World {
	m := worldInName.FindStringSubmatch(name)
	if m == nil {
		return World{}
	}
	ranks, _ := strconv.Atoi(m[1]) // the pattern admits only small numbers
	nodes, _ := strconv.Atoi(m[2])
	if ranks < 2 || nodes < 1 || nodes > ranks {
		return World{}
	}
	return World{Ranks: ranks, Nodes: nodes, Launched: nodes > 1 || m[3] != ""}
}

// A Tuning forces how collectives are done, in the words of NCCL's tuner plugin.
// The zero value leaves that to the library. A case is skipped if its ranks
// cannot communicate in the way that its Tuning asks.
type Tuning struct {
	Algorithm string // such as ring or tree
	Protocol  string // ll, ll128 or simple
	Channels  int
}
