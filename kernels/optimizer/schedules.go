package optimizer

import (
	"errors"
	"fmt"

	"github.com/kernelgate/kernelgate/perf/device"
)

func roundUp(n, multiple int64) int64 { return (n + multiple - 1) / multiple * multiple }

func part(b device.Buffer, t device.Type, first, n int64) device.Buffer {
	return b.Slice(first*t.Size(), n*t.Size())
}

// plan allocates the arrays, and lists the actions of one step.
func (s *state) plan() {
	shard := roundUp(s.n, line*s.ranks()) / s.ranks()
	switch s.schedule {
	case local, "baseline", "allreduce":
		s.replicated()
	case "sharded":
		s.allocate(shard*s.ranks(), shard)
		s.chunked(shard)
	case "overlap":
		piece := s.piece(shard)
		s.allocate(roundUp(shard, piece)*s.ranks(), roundUp(shard, piece))
		s.chunked(piece)
	case "fused":
		piece := s.piece(shard)
		s.allocate(roundUp(shard, piece)*s.ranks(), roundUp(shard, piece))
		s.fused(piece)
	}
}

func (s *state) allocate(weights, moments int64) {
	s.g, s.w = s.alloc(s.gradient(), weights), s.alloc(device.Float32, weights)
	s.m, s.v = s.alloc(device.Float32, moments), s.alloc(device.Float32, moments)
}

func (s *state) then(actions ...func() error) { s.actions = append(s.actions, actions...) }

// over is a pass over n weights from first on, whose moments begin at momentsAt.
func (s *state) over(g device.Buffer, first, momentsAt, n int64) pass {
	const t = device.Float32
	return pass{
		n: n, half: s.gradient() == device.Float16, scalars: &s.scalars,
		g: g, w: part(s.w, t, first, n), m: part(s.m, t, momentsAt, n), v: part(s.v, t, momentsAt, n),
	}
}

// replicated has every rank update all of the weights.
func (s *state) replicated() {
	n, t := roundUp(s.n, line), s.gradient()
	s.allocate(n, n)
	sum := s.g
	if s.schedule != local {
		if sum = s.alloc(t, n); s.err == nil {
			s.err = s.fill(sum, t, weightSeed)
		}
		s.then(func() error { return s.comm.AllReduce(t, part(sum, t, 0, s.n), part(s.g, t, 0, s.n)) })
	}
	if s.schedule == "baseline" {
		s.then(s.wait)
		defer s.then(s.wait)
	}
	s.update([]pass{s.over(sum, 0, 0, n)}, nil, nil)
}

// chunked cuts the arrays into chunks, with a piece of each for every rank. A
// chunk is reduce-scattered, its piece updated, and its weights gathered.
func (s *state) chunked(piece int64) {
	t, chunk := s.gradient(), piece*s.ranks()
	chunks := s.w.Size / 4 / chunk
	sums := s.alloc(t, min(chunks, 2)*piece) // one is filled while the other is read
	var passes []pass
	var scatters, gathers []func() error
	for i := range chunks {
		p := s.over(part(sums, t, i%2*piece, piece), i*chunk+int64(s.rank())*piece, i*piece, piece)
		gradients, weights := part(s.g, t, i*chunk, chunk), part(s.w, device.Float32, i*chunk, chunk)
		passes = append(passes, p)
		scatters = append(scatters, func() error { return s.comm.ReduceScatter(t, p.g, gradients) })
		gathers = append(gathers, func() error { return s.comm.AllGather(device.Float32, weights, p.w) })
	}
	s.update(passes, scatters, gathers)
}

// fused has a rank read every rank's gradients for its shard, and write every
// rank's weights. CPUs that share no memory do that a cached chunk at a time.
func (s *state) fused(piece int64) {
	var gradients, weights, peers []device.Buffer
	if s.err == nil {
		gradients, s.err = s.comm.Share(s.g)
	}
	if s.err == nil {
		weights, s.err = s.comm.Share(s.w)
	}
	if errors.Is(s.err, device.ErrUnsupported) {
		if s.device.Info().Backend == device.CPU {
			s.err = nil
			s.chunked(piece)
			return
		}
		s.err = fmt.Errorf("%w; schedule=overlap is for GPUs that cannot reach each other", s.err)
	}
	if s.err != nil {
		return
	}
	t, shard := s.gradient(), s.m.Size/4
	first := int64(s.rank()) * shard
	for i := 1; i < s.comm.Size(); i++ { // from the next rank on, so that they do not all turn to one
		other := (s.rank() + i) % s.comm.Size()
		peers = append(peers, part(gradients[other], t, first, shard), part(weights[other], device.Float32, first, shard))
	}
	p := s.over(part(s.g, t, first, shard), first, 0, shard)
	p.others = s.comm.Size() - 1
	p.peers, s.err = addressTable(s.device, peers)
	s.then(s.comm.Barrier)
	s.update([]pass{p}, nil, nil)
	s.then(s.comm.Barrier)
}

// update runs the optimizer over passes. Each may have an action that brings its
// gradients, and one that sends its weights on.
func (s *state) update(passes []pass, bring, send []func() error) {
	if s.op == "adam" {
		s.pipeline(adam, passes, bring, send)
		return
	}
	const t = device.Float64
	pairs := s.groups(passes[0].n)
	partials, norms := s.alloc(t, 2*pairs*int64(len(passes))), s.alloc(t, 2)
	for i := range passes {
		passes[i].partials, passes[i].norms = part(partials, t, 2*pairs*int64(i), 2*pairs), norms
	}
	s.pipeline(moments, passes, bring, nil)
	s.pipeline(total, []pass{{n: pairs * int64(len(passes)), partials: partials, norms: norms, scalars: &s.scalars}}, nil, nil)
	if s.m.Size < s.w.Size { // this rank has seen only its shard
		s.then(func() error { return s.comm.AllReduce(t, norms, norms) })
	}
	s.pipeline(apply, passes, nil, send)
}

// pipeline runs each pass while the next one's gradients come and the last one's
// weights go.
func (s *state) pipeline(stage stage, passes []pass, bring, send []func() error) {
	at := func(actions []func() error, i int) {
		if i >= 0 && i < len(actions) {
			s.then(actions[i])
		}
	}
	at(bring, 0)
	for i, p := range passes {
		if p.stage = stage; s.err != nil {
			return
		}
		var fork, join func() error
		if len(passes) == 1 {
			fork, s.err = s.prepare(p)
		} else {
			fork, join, s.err = s.beside(p)
		}
		s.then(fork)
		at(send, i-1)
		if at(bring, i+1); join != nil {
			s.then(join)
		}
	}
	at(send, len(passes)-1)
}
