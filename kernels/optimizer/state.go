package optimizer

import (
	"errors"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
)

// A state is one rank's arrays, and the step that it takes with them. While it
// is built, the first error stays in err and later calls do nothing.
type state struct {
	spec
	engine
	device device.Device
	comm   comm.Comm // nil for one device by itself
	err    error

	g, w, m, v device.Buffer
	scalars    scalars
	decayed    [2]float64 // each beta to the power of the steps taken
	actions    []func() error
}

func (s spec) build(d device.Device, c comm.Comm, e engine) (perf.Kernel, error) {
	st := &state{spec: s, engine: e, device: d, comm: c}
	st.scalars.scale = 1 / float32(s.ranks())
	st.plan()
	if st.err == nil {
		st.err = st.start()
	}
	return kit.Restarting(perf.Kernel{Launch: st.step, Verify: st.verify}, st.start), st.err
}

func (s *state) rank() int {
	if s.comm == nil {
		return 0
	}
	return s.comm.Rank()
}

func (s *state) alloc(t device.Type, n int64) (b device.Buffer) {
	if b.Size = n * t.Size(); s.err == nil {
		b, s.err = s.device.Alloc(b.Size)
	}
	b.Size = n * t.Size() // so that slices of it stay in bounds after a failure
	return b
}

// fill makes the first n elements random, and the padding zero.
func (s *state) fill(b device.Buffer, t device.Type, seed uint32) error {
	used := s.n * t.Size()
	if err := s.device.Fill(b.Slice(0, used), t, seed); err != nil || used == b.Size {
		return err
	}
	return s.device.Write(b.Slice(used, b.Size-used), make([]byte, b.Size-used))
}

// start makes the next step the first.
func (s *state) start() error {
	s.decayed = [2]float64{1, 1}
	zero, err := s.prepare(pass{stage: restart, n: s.m.Size / 4, m: s.m, v: s.v, scalars: &s.scalars})
	if err != nil {
		return err
	}
	return errors.Join(zero(), s.fill(s.w, device.Float32, weightSeed), s.fill(s.g, s.gradient(), gradientSeed(s.rank(), 0)))
}

func (s *state) step() error {
	for i, beta := range [2]float64{beta1, beta2} {
		if s.decayed[i] *= beta; s.decayed[i] < 1e-20 {
			s.decayed[i] = 0 // before it is subnormal, and slow
		}
	}
	s.scalars.first, s.scalars.second = float32(1/(1-s.decayed[0])), float32(1/(1-s.decayed[1]))
	for _, action := range s.actions {
		if err := action(); err != nil {
			return err
		}
	}
	return nil
}

// verify takes further steps, each with new gradients: with the same ones Adam
// moves by their sign, whatever its constants. Then it starts again, because a
// gradient that has become zero would let a moment decay into subnormal numbers.
func (s *state) verify() error {
	for step := 1; step < checkedSteps; step++ {
		if err := errors.Join(s.fill(s.g, s.gradient(), gradientSeed(s.rank(), step)), s.step()); err != nil {
			return err
		}
	}
	return errors.Join(s.compare(s.device, s.w), s.start())
}
