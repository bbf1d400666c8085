package plan

import (
	"fmt"
	"math"
	"slices"
)

// nearest returns the first series at the least distance, unless that is infinite.
func nearest[V any](all map[series]V, distance func(series, V) float64) (best series, found bool) {
	least := math.Inf(1)
	for _, s := range sorted(all) {
		if d := distance(s, all[s]); d < least {
			best, least, found = s, d, true
		}
	}
	return best, found
}

// threadsApart prefers one thread for a rank, and the most for a CPU by itself.
func (s series) threadsApart(o op) float64 {
	const weight = 1000 // more than any other distance
	if o.alone {
		return -weight * float64(s.threads)
	}
	return weight * float64(s.threads)
}

// scale gives a rank's one thread the work of all those that were measured.
func (s series) scale(o op, seconds float64) (_ float64, remark string) {
	if o.alone || s.threads <= 1 {
		return seconds, ""
	}
	return seconds * float64(s.threads), fmt.Sprintf("scaled from %d threads to one", s.threads)
}

func (r *results) price(p *Profile, q *quote) {
	switch q.op.kind {
	case gemm:
		r.priceGEMM(p, q)
	case allreduce, sendrecv:
		r.priceCollective(p, q)
	default:
		r.pricePass(p, q)
	}
}

func (r *results) priceGEMM(p *Profile, q *quote) {
	s, found := nearest(r.gemms, func(s series, _ *surface) float64 {
		if s.op != p.Impl || s.variant != p.Dtype {
			return math.Inf(1)
		}
		return s.threadsApart(q.op)
	})
	if q.absent = !found; found {
		var beyond, scaled string
		q.seconds, q.sources, beyond = r.gemms[s].at(q.op.shape)
		q.seconds, scaled = s.scale(q.op, q.seconds)
		q.extrapolated(p, beyond, scaled)
	}
}

// pricePass leaves a pass free if there are no streams.
func (r *results) pricePass(p *Profile, q *quote) {
	alike, bytes := p.stream(q.op)
	s, found := nearest(r.streams, func(s series, c curve) float64 {
		d := s.threadsApart(q.op) + c.outside(bytes)
		if s.op != alike {
			d += 0.5
		}
		return d
	})
	if found {
		var beyond, scaled string
		q.seconds, q.sources, beyond = r.streams[s].at(bytes)
		q.seconds, scaled = s.scale(q.op, q.seconds)
		q.extrapolated(p, beyond, scaled)
	}
}

// priceCollective never takes a node's own links for the network's.
func (r *results) priceCollective(p *Profile, q *quote) {
	wanted, bytes := q.op.world, p.message(q.op)
	s, found := nearest(r.collectives, func(s series, c curve) float64 {
		if s.op != q.op.kind.String() || wanted.nodes > 1 && s.world.nodes == 1 {
			return math.Inf(1)
		}
		d := apart(s.world.ranks, wanted.ranks) + apart(s.world.nodes, wanted.nodes) + c.outside(bytes)
		if wanted.nodes == 1 && s.world.nodes > 1 {
			d += 100 // the last resort
		}
		return d
	})
	if q.absent = !found; !found {
		return
	}
	var beyond, moved string
	q.seconds, q.sources, beyond = r.collectives[s].at(bytes)
	if s.world != wanted {
		moved = "measured on " + s.world.String()
		if q.op.kind == allreduce {
			q.seconds = rescale(q.seconds, r.collectives[s].latency(), s.world, wanted)
		}
	}
	q.extrapolated(p, beyond, moved)
}

// notes are the assumptions behind estimates of up to so many ranks.
func (p *Profile) notes(ranks int64) []string {
	if p.distir != nil {
		return p.distir.notes()
	}
	r := p.results
	notes := slices.Clone(r.doubts)
	if len(r.streams) == 0 {
		notes = append(notes, "the profile has no Bandwidth results, so ReLU, the loss and the other pointwise passes are left out")
	}
	var threads []int64
	for s := range r.gemms {
		if s.op == p.Impl && s.variant == p.Dtype {
			threads = append(threads, s.threads)
		}
	}
	if threads != nil && slices.Min(threads) > 1 && ranks > 1 {
		notes = append(notes, fmt.Sprintf("a CPU rank has one thread, and is taken to be %d times as slow as the profile's %[1]d; measure with --threads 1 instead", slices.Min(threads)))
	} else if threads != nil && slices.Max(threads) == 1 {
		notes = append(notes, "the layout of one rank is priced on one thread, as the profile was measured")
	}
	notes = append(notes, p.oneNode(ranks)...)
	if p.Memory == 0 {
		notes = append(notes, "the profile does not say how much memory a device has, so every layout is taken to fit; --memory sets a limit")
	}
	return notes
}

// oneNode notes that so many ranks are taken to share a node, unless as many were measured.
func (p *Profile) oneNode(ranks int64) []string {
	most := int64(1)
	for s := range p.results.collectives {
		most = max(most, s.world.ranks)
	}
	if p.PerNode != 0 || ranks <= most {
		return nil
	}
	return []string{fmt.Sprintf("the profile has no results across nodes, so all %d devices are taken to be on one; --per-node says otherwise", ranks)}
}
