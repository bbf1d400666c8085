package plan

import "github.com/kernelgate/kernelgate/perf/mlp"

// work is seconds that a rank spends by itself, and in so many allreduces.
type work struct {
	compute, reducing float64
	reductions        int64
}

func (w work) plus(other work, times int64) work {
	return work{w.compute + float64(times)*other.compute, w.reducing + float64(times)*other.reducing, w.reductions + times*other.reductions}
}

func (w work) seconds() float64 { return w.compute + w.reducing }

// costs are those of one stage and one microbatch.
type costs struct {
	layer             [2]work // forward through an even and an odd one
	forward, backward work
	loss              work      // on the last stage
	accumulate        work      // in each backward pass but the first
	gradients         work      // once, at the end
	links             []float64 // a transfer between each stage and the next
}

// costs prices what kernels/training launches.
func (l *ledger) costs(s mlp.Step) (c costs) {
	l.used = l.used[:0]
	alone, b, layers := s.Ranks() == 1, s.Microbatch(), s.Layers/s.PP
	product := func(m, n, k int64) float64 { return l.price(op{kind: gemm, shape: shape{m, n, k}, alone: alone}) }
	pass := func(k kind, elements int64) float64 { return l.price(op{kind: k, elements: elements, alone: alone}) }
	reduce := func(elements int64, w world) work {
		if w.ranks == 1 {
			return work{}
		}
		return work{reducing: l.price(op{kind: allreduce, elements: elements, world: w}), reductions: 1}
	}
	at := placement{s.Layout, l.PerNode}
	for parity := range min(layers, 2) {
		in, out := s.Shard(parity)
		count := (layers + 1 - parity) / 2
		forward := work{compute: product(out, b, in) + pass(relu, out*b)}
		backward := work{compute: pass(combine, out*b) + product(in, out, b) + product(b, in, out)}
		partial := reduce(b*s.Width, at.acrossWidth())
		c.layer[parity] = forward.plus(partial, parity)
		c.forward, c.backward = c.forward.plus(c.layer[parity], count), c.backward.plus(backward.plus(partial, 1-parity), count)
		if s.Microbatches > 1 {
			c.accumulate = c.accumulate.plus(work{compute: pass(combine, in*out)}, count)
		}
		c.gradients = c.gradients.plus(reduce(in*out, at.acrossBatch()), count)
	}
	c.loss.compute = pass(loss, b*s.Width)
	var byNodes [3]float64
	for stage := range s.PP - 1 {
		w := at.link(stage)
		if byNodes[w.nodes] == 0 {
			byNodes[w.nodes] = l.price(op{kind: sendrecv, elements: b * s.Width, world: w})
		}
		c.links = append(c.links, byNodes[w.nodes])
	}
	return c
}

// A placement fills the nodes in the order of the ranks, in which hp counts fastest
// and dp slowest. Each method gives the group that spans the most nodes, since the
// others wait for it.
type placement struct {
	mlp.Layout
	perNode int64
}

// span is the most nodes under any of count runs of ranks, which start stride apart.
func (p placement) span(first, length, stride, count int64) int64 {
	nodes := int64(1)
	if p.Ranks() <= p.perNode {
		return nodes
	}
	for i := range min(count, p.perNode) { // then the offsets within a node repeat
		start := (first + i*stride) % p.perNode
		if nodes = max(nodes, (start+length-1)/p.perNode+1); stride%p.perNode == 0 {
			break
		}
	}
	return nodes
}

func (p placement) acrossWidth() world { return world{p.HP, p.span(0, p.HP, p.HP, p.DP*p.PP)} }

func (p placement) acrossBatch() world {
	replica := p.HP * p.PP
	return world{p.DP, min(p.DP, p.span(0, (p.DP-1)*replica+1, 1, replica))}
}

func (p placement) link(stage int64) world {
	return world{2, min(2, p.span(stage*p.HP, 2*p.HP, p.HP*p.PP, p.DP))}
}
