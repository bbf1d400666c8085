package runner

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

type node struct {
	process.Local
	name string
}

func (n node) Name() string { return n.name }

func TestNodesAreCountedByTheirNames(t *testing.T) {
	placements, world := placeOnHosts([]process.Host{node{name: "a"}, node{name: "b"}, node{name: "a"}})
	assert.Equal(t, comm.World{Ranks: 3, Nodes: 2, Launched: true}, world)
	assert.Equal(t, []int{2, 1, 2}, []int{placements[0].OnNode, placements[1].OnNode, placements[2].OnNode})
	assert.Equal(t, "rank 1 on b", placements[1].String())

	r := &Runner{launched: placements}
	r.Target.World = world
	for name, want := range map[string]bool{"F/ranks=3/nodes=2": true, "F/ranks=3/nodes=3": false, "F/ranks=3/nodes=1": false, "F/n=1": false} {
		assert.Equal(t, want, r.Runs(name), name)
	}
}

func TestOnlyMIGInstancesOfOneNodeAreRefused(t *testing.T) {
	for secondNode, refused := range map[string]bool{"a": true, "b": false} {
		placements, _ := placeOnHosts([]process.Host{node{name: "a"}, node{name: secondNode}})
		placements[0].deviceID = "MIG-0"
		placements[1].deviceID = "MIG-1"
		_, skipReason := new(Runner).resolveSharedGPUs(placements)
		assert.Equal(t, refused, skipReason != "", skipReason)
	}
}
