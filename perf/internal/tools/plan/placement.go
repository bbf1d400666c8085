package plan

import "github.com/kernelgate/kernelgate/perf/mlp"

// A placement puts a layout's ranks on nodes. It fills the nodes in the order of the ranks, in
// which hp counts fastest and dp slowest. Where several groups do a collective side by side, its
// methods give the one that spans the most nodes, since the others wait for it.
type placement struct {
	mlp.Layout
	perNode int64 // 0 if all ranks are on one node
}

// acrossWidth is the ranks that share a layer.
func (p placement) acrossWidth() world {
	return world{ranks: p.HP, nodes: p.mostNodes(0, p.HP, p.HP, p.DP*p.PP)}
}

// acrossBatch is the ranks that hold the same weights, one in each replica of the model.
func (p placement) acrossBatch() world {
	replica := p.HP * p.PP
	spanned := p.mostNodes(0, (p.DP-1)*replica+1, 1, replica)
	return world{ranks: p.DP, nodes: min(p.DP, spanned)}
}

// link is a rank of a stage, and its partner in the next stage.
func (p placement) link(stage int64) world {
	spanned := p.mostNodes(stage*p.HP, 2*p.HP, p.HP*p.PP, p.DP)
	return world{ranks: 2, nodes: min(2, spanned)}
}

// mostNodes is the most nodes that any of count ranges of ranks spans. The ranges have one
// length, and start at first, first+stride, and so on.
func (p placement) mostNodes(first, length, stride, count int64) int64 {
	if p.perNode <= 0 || p.Ranks() <= p.perNode {
		return 1
	}
	// Only a range's offset within its first node matters, and those offsets soon repeat.
	offsets := min(count, p.perNode)
	if stride%p.perNode == 0 {
		offsets = 1
	}
	nodes := int64(1)
	for i := range offsets {
		offset := (first + i*stride) % p.perNode
		nodes = max(nodes, (offset+length-1)/p.perNode+1)
	}
	return nodes
}
