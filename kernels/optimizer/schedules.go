package optimizer

// This file lays out a step for each schedule. A shard is the share of the weights that
// one rank updates, in the schedules that divide them:
//
//	local      update all weights
//	allreduce  allreduce the gradients, then update all weights on every rank
//	baseline   the same, but wait for the device before and after the update
//	sharded    reduce-scatter the gradients, update a shard, all-gather the weights
//	overlap    sharded in several chunks, each updated while others are communicated
//	fused      one kernel reads all ranks' gradients for a shard, and writes all ranks' weights

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf/device"
)

// part is n elements of a buffer, from element first on.
func part(b device.Buffer, t device.Type, first, n int64) device.Buffer {
	return b.Slice(first*t.Size(), n*t.Size())
}

// plan allocates the arrays, and lists the actions of one step.
func (s *state) plan() error {
	switch s.schedule {
	case local, "baseline", "allreduce":
		return s.replicated()
	}
	shard := kit.RoundUp(s.n, line*s.ranks()) / s.ranks()
	piece := shard
	if s.schedule != "sharded" {
		piece = s.pieceLength(shard)
		shard = kit.RoundUp(shard, piece)
	}
	if err := s.allocate(shard*s.ranks(), shard); err != nil {
		return err
	}
	if s.schedule == "fused" {
		return s.fused(piece)
	}
	return s.chunked(piece)
}

// allocate makes g and w of one length, and m and v of another.
func (s *state) allocate(weights, moments int64) (err error) {
	s.g, err = s.alloc(s.gradientType(), weights)
	if err != nil {
		return err
	}
	s.w, err = s.alloc(device.Float32, weights)
	if err != nil {
		return err
	}
	s.m, err = s.alloc(device.Float32, moments)
	if err != nil {
		return err
	}
	s.v, err = s.alloc(device.Float32, moments)
	return err
}

// then adds an action to the end of the step.
func (s *state) then(a action) { s.actions = append(s.actions, a) }

// newPass is a pass that applies the gradients g to n weights. Those start at element
// firstWeight of w, and their moments at element firstMoment of m and v.
func (s *state) newPass(g device.Buffer, firstWeight, firstMoment, n int64) pass {
	return pass{
		n:       n,
		half:    s.gradientType() == device.Float16,
		g:       g,
		w:       part(s.w, device.Float32, firstWeight, n),
		m:       part(s.m, device.Float32, firstMoment, n),
		v:       part(s.v, device.Float32, firstMoment, n),
		scalars: &s.scalars,
	}
}

// replicated has every rank update all of the weights.
func (s *state) replicated() error {
	t := s.gradientType()
	n := kit.RoundUp(s.n, line)
	if err := s.allocate(n, n); err != nil {
		return err
	}
	gradients := s.g
	if s.schedule != local {
		sum, err := s.alloc(t, n)
		if err != nil {
			return err
		}
		// The allreduce leaves the padding alone, so that has to be zero beforehand.
		if err := s.fill(sum, t, weightSeed); err != nil {
			return err
		}
		s.then(func() error { return s.comm.AllReduce(t, part(sum, t, 0, s.n), part(s.g, t, 0, s.n)) })
		gradients = sum
	}
	waits := s.schedule == "baseline"
	if waits {
		s.then(s.wait)
	}
	if err := s.update([]pass{s.newPass(gradients, 0, 0, n)}, nil, nil); err != nil {
		return err
	}
	if waits {
		s.then(s.wait)
	}
	return nil
}

// chunked cuts the arrays into chunks, each of which has one piece for every rank. For each
// chunk, the ranks reduce-scatter its gradients, update their pieces, and gather its weights.
func (s *state) chunked(piece int64) error {
	t := s.gradientType()
	chunk := piece * s.ranks()
	chunks := s.w.Size / 4 / chunk
	// There is room for two pieces of summed gradients: one is filled while the other is read.
	sums, err := s.alloc(t, min(chunks, 2)*piece)
	if err != nil {
		return err
	}
	var passes []pass
	var scatters, gathers []action
	for i := range chunks {
		gradients := part(s.g, t, i*chunk, chunk)
		weights := part(s.w, device.Float32, i*chunk, chunk)
		sum := part(sums, t, i%2*piece, piece)
		p := s.newPass(sum, i*chunk+int64(s.rank())*piece, i*piece, piece)
		passes = append(passes, p)
		scatters = append(scatters, func() error { return s.comm.ReduceScatter(t, sum, gradients) })
		gathers = append(gathers, func() error { return s.comm.AllGather(device.Float32, weights, p.w) })
	}
	return s.update(passes, scatters, gathers)
}

// fused has a rank read every rank's gradients for its shard, and write every rank's
// weights. CPU ranks that share no memory come as near to that as they can: they
// communicate in chunks that stay in the cache.
func (s *state) fused(piece int64) error {
	shard := s.m.Size / 4
	first := int64(s.rank()) * shard
	peers, err := s.sharePeers(first, shard)
	if errors.Is(err, device.ErrUnsupported) {
		if s.device.Info().Backend == device.CPU {
			return s.chunked(piece)
		}
		return fmt.Errorf("%w; schedule=overlap is for GPUs that cannot reach each other", err)
	}
	if err != nil {
		return err
	}
	p := s.newPass(part(s.g, s.gradientType(), first, shard), first, 0, shard)
	p.others = s.comm.Size() - 1
	p.peers, err = addressTable(s.device, peers)
	if err != nil {
		return err
	}
	s.then(s.comm.Barrier) // every rank's gradients are ready
	if err := s.update([]pass{p}, nil, nil); err != nil {
		return err
	}
	s.then(s.comm.Barrier) // every shard of the weights has arrived
	return nil
}

// sharePeers gives the ranks access to each other's g and w. For each other rank, it
// returns n elements of its g and of its w, from element first on.
func (s *state) sharePeers(first, n int64) ([]device.Buffer, error) {
	gradients, err := s.comm.Share(s.g)
	if err != nil {
		return nil, err
	}
	weights, err := s.comm.Share(s.w)
	if err != nil {
		return nil, err
	}
	// Each rank starts with the one after it, so that they do not all read from one at once.
	var peers []device.Buffer
	for i := 1; i < s.comm.Size(); i++ {
		other := (s.rank() + i) % s.comm.Size()
		peers = append(peers, part(gradients[other], s.gradientType(), first, n))
		peers = append(peers, part(weights[other], device.Float32, first, n))
	}
	return peers, nil
}

// addressTable writes the addresses of buffers to a new buffer on the device.
func addressTable(d device.Device, buffers []device.Buffer) (device.Buffer, error) {
	var addresses []byte
	for _, b := range buffers {
		addresses = binary.LittleEndian.AppendUint64(addresses, uint64(b.Addr))
	}
	table, err := d.Alloc(int64(len(addresses)))
	if err != nil {
		return table, err
	}
	return table, d.Write(table, addresses)
}

// update adds the optimizer's stages over the passes. receive and send are nil, or have
// one action for each pass: the one that brings its gradients, and the one that sends its
// new weights to the other ranks.
func (s *state) update(passes []pass, receive, send []action) error {
	if s.op == "adam" {
		return s.pipeline(adam, passes, receive, send)
	}

	const t = device.Float64
	pairs := s.partialPairs(passes[0].n) // for each pass
	allPairs := pairs * int64(len(passes))
	partials, err := s.alloc(t, 2*allPairs)
	if err != nil {
		return err
	}
	norms, err := s.alloc(t, 2)
	if err != nil {
		return err
	}
	for i := range passes {
		passes[i].partials = part(partials, t, 2*pairs*int64(i), 2*pairs)
		passes[i].norms = norms
	}

	if err := s.pipeline(moments, passes, receive, nil); err != nil {
		return err
	}
	overPartials := pass{n: allPairs, partials: partials, norms: norms, scalars: &s.scalars}
	if err := s.pipeline(total, []pass{overPartials}, nil, nil); err != nil {
		return err
	}
	if s.m.Size < s.w.Size { // this rank has seen only its shard
		s.then(func() error { return s.comm.AllReduce(t, norms, norms) })
	}
	return s.pipeline(apply, passes, nil, send)
}

// pipeline adds one stage over the passes. While a pass runs, the weights of the pass
// before it are sent, and the gradients of the pass after it are received.
func (s *state) pipeline(stage stage, passes []pass, receive, send []action) error {
	thenIfAny := func(actions []action, i int) {
		if i >= 0 && i < len(actions) {
			s.then(actions[i])
		}
	}
	thenIfAny(receive, 0)
	for i, p := range passes {
		p.stage = stage
		var fork, join action
		var err error
		if len(passes) == 1 {
			fork, err = s.prepare(p)
		} else {
			fork, join, err = s.prepareBeside(p)
		}
		if err != nil {
			return err
		}
		s.then(fork)
		thenIfAny(send, i-1)
		thenIfAny(receive, i+1)
		if join != nil {
			s.then(join)
		}
	}
	thenIfAny(send, len(passes)-1)
	return nil
}
