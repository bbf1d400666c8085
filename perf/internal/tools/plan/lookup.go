package plan

import (
	"fmt"
	"math"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// A price is the time of an op, and where that figure comes from.
type price struct {
	op      op
	seconds float64
	absent  bool     // the profile has no result of this kind, and the op cannot be left out
	sources []source // the nearest first; nil if the op was left out
	guess   *Guess   // nil unless the time is extrapolated
}

// A source is a measured case that a price rests on. The weights of a price's sources add up to 1.
type source struct {
	name   string
	weight float64
}

// A Guess is a cost that lies outside what was measured.
type Guess struct {
	Case   string `json:"case"` // that would measure it
	Kind   string `json:"kind"`
	From   string `json:"from"` // the nearest measured case
	Reason string `json:"reason"`
}

// A reading is a time that was interpolated or extrapolated from measured cases.
type reading struct {
	seconds float64
	sources []source
	beyond  string // how it lies outside the measured cases; empty if it does not
}

func exactReading(p point) reading {
	return reading{seconds: p.seconds, sources: []source{{p.name, 1}}}
}

// lookUp prices an op.
func (p *Profile) lookUp(o op) *price {
	switch {
	case p.distir != nil:
		return &price{op: o, seconds: p.distir.seconds(o)}
	case o.kind == gemm:
		return p.lookUpGEMM(o)
	case o.kind.isCollective():
		return p.lookUpCollective(o)
	}
	return p.lookUpPointwise(o)
}

// usesGEMM reports whether a series has the profile's implementation and type.
func (p *Profile) usesGEMM(s series) bool { return s.op == p.Impl && s.variant == p.Dtype }

func (p *Profile) lookUpGEMM(o op) *price {
	s, found := nearest(p.results.gemms, func(s series, _ *surface) float64 {
		if !p.usesGEMM(s) {
			return math.Inf(1)
		}
		return s.threadsDistance(o)
	})
	if !found {
		return &price{op: o, absent: true}
	}
	r := p.results.gemms[s].at(o.shape)
	return p.priceFrom(o, s.scaleThreads(o, r))
}

// lookUpPointwise takes a pass to be free if the profile has no Bandwidth results.
func (p *Profile) lookUpPointwise(o op) *price {
	streamOp, bytes := p.streamLike(o)
	s, found := nearest(p.results.streams, func(s series, c curve) float64 {
		distance := s.threadsDistance(o) + c.doublingsOutside(bytes)
		if s.op != streamOp {
			distance += 0.5
		}
		return distance
	})
	if !found {
		return &price{op: o}
	}
	r := p.results.streams[s].at(bytes)
	return p.priceFrom(o, s.scaleThreads(o, r))
}

// lookUpCollective never lets results within a node stand in for those across nodes. The
// reverse is its last resort.
func (p *Profile) lookUpCollective(o op) *price {
	const lastResort = 100
	wanted := o.world
	bytes := p.messageBytes(o)
	s, found := nearest(p.results.collectives, func(s series, c curve) float64 {
		if s.op != o.kind.String() || (wanted.nodes > 1 && s.world.nodes == 1) {
			return math.Inf(1)
		}
		distance := doublings(s.world.ranks, wanted.ranks) + doublings(s.world.nodes, wanted.nodes) + c.doublingsOutside(bytes)
		if wanted.nodes == 1 && s.world.nodes > 1 {
			distance += lastResort
		}
		return distance
	})
	if !found {
		return &price{op: o, absent: true}
	}
	measured := p.results.collectives[s]
	r := measured.at(bytes)
	if s.world != wanted {
		r.beyond = gate.JoinReasons(r.beyond, "measured on "+s.world.String())
		if o.kind == allreduce {
			r.seconds = rescaleAllreduce(r.seconds, measured.latency(), s.world, wanted)
		}
	}
	return p.priceFrom(o, r)
}

func (p *Profile) priceFrom(o op, r reading) *price {
	pr := &price{op: o, seconds: r.seconds, sources: r.sources}
	if r.beyond != "" {
		pr.guess = &Guess{
			Case:   p.caseOf(o),
			Kind:   o.kind.String(),
			From:   r.sources[0].name,
			Reason: r.beyond,
		}
	}
	return pr
}

// nearest returns the first series at the least distance, unless that is infinite.
func nearest[V any](all map[series]V, distance func(series, V) float64) (best series, found bool) {
	least := math.Inf(1)
	for _, s := range sortedSeries(all) {
		if d := distance(s, all[s]); d < least {
			least = d
			best = s
			found = true
		}
	}
	return best, found
}

// threadsDistance prefers the fewest threads for one of several ranks, and the most for a CPU by itself.
func (s series) threadsDistance(o op) float64 {
	const weight = 1000 // more than any other distance
	if o.alone {
		return -weight * float64(s.threads)
	}
	return weight * float64(s.threads)
}

// scaleThreads gives a rank's one thread the work of all the threads that were measured.
func (s series) scaleThreads(o op, r reading) reading {
	if !o.alone && s.threads > 1 {
		r.seconds *= float64(s.threads)
		r.beyond = gate.JoinReasons(r.beyond, fmt.Sprintf("scaled from %d threads to one", s.threads))
	}
	return r
}

// busFactor is the bytes that each rank sends for one byte of an allreduce.
func busFactor(ranks int64) float64 { return 2 * float64(ranks-1) / float64(ranks) }

// rescaleAllreduce moves an allreduce's time to another world. Its latency grows with a
// tree's depth, and the rest with a ring's traffic. A group that has fewer of a
// node's ranks shares the node's links with the other groups there.
func rescaleAllreduce(seconds, latency float64, from, to world) float64 {
	latency = min(latency, seconds)
	traffic := busFactor(to.ranks) / busFactor(from.ranks)
	if to.nodes > 1 {
		groupsOnNode := float64(from.ranks*to.nodes) / float64(from.nodes*to.ranks)
		traffic *= max(groupsOnNode, 1)
	}
	newLatency := latency * math.Log2(float64(to.ranks)) / math.Log2(float64(from.ranks))
	return newLatency + (seconds-latency)*traffic
}
