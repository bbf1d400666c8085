package optimizer

import (
	"errors"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
)

// A state is one rank's arrays, and the step that it takes with them.
type state struct {
	spec
	engine
	device device.Device
	comm   comm.Comm // nil for one device by itself

	g, w, m, v device.Buffer
	scalars    scalars
	betaPowers [2]float64 // beta1 and beta2, each to the power of the steps taken
	actions    []action   // one step, in order
}

// An action launches a kernel or a collective, or waits for them.
type action func() error

func (s spec) newKernel(d device.Device, c comm.Comm, e engine) (perf.Kernel, error) {
	st := &state{spec: s, engine: e, device: d, comm: c}
	st.scalars.scale = 1 / float32(s.ranks())
	if err := st.plan(); err != nil {
		return perf.Kernel{}, err
	}
	if err := st.reset(); err != nil {
		return perf.Kernel{}, err
	}
	return kit.Restarting(perf.Kernel{Launch: st.step, Verify: st.verify}, st.reset), nil
}

func (s *state) rank() int {
	if s.comm == nil {
		return 0
	}
	return s.comm.Rank()
}

func (s *state) alloc(t device.Type, n int64) (device.Buffer, error) {
	return s.device.Alloc(n * t.Size())
}

// fill makes a buffer's first s.n elements random, and the padding after them zero.
func (s *state) fill(b device.Buffer, t device.Type, seed uint32) error {
	used := s.n * t.Size()
	if err := s.device.Fill(b.Slice(0, used), t, seed); err != nil {
		return err
	}
	padding := b.Size - used
	if padding == 0 {
		return nil
	}
	return s.device.Write(b.Slice(used, padding), make([]byte, padding))
}

// fillGradients gives this rank its gradients for a step, counted from 0.
func (s *state) fillGradients(step int) error {
	return s.fill(s.g, s.gradientType(), gradientSeed(s.rank(), step))
}

// reset puts the arrays back as they are before the first step.
func (s *state) reset() error {
	s.betaPowers = [2]float64{1, 1}
	zeroMoments, err := s.prepare(pass{stage: restart, n: s.m.Size / 4, m: s.m, v: s.v, scalars: &s.scalars})
	if err != nil {
		return err
	}
	if err := zeroMoments(); err != nil {
		return err
	}
	if err := s.fill(s.w, device.Float32, weightSeed); err != nil {
		return err
	}
	return s.fillGradients(0)
}

func (s *state) step() error {
	for i, beta := range [2]float64{beta1, beta2} {
		s.betaPowers[i] *= beta
		if s.betaPowers[i] < 1e-20 {
			s.betaPowers[i] = 0 // before it becomes subnormal, which would be slow
		}
	}
	s.scalars.first = float32(1 / (1 - s.betaPowers[0]))
	s.scalars.second = float32(1 / (1 - s.betaPowers[1]))
	for _, action := range s.actions {
		if err := action(); err != nil {
			return err
		}
	}
	return nil
}

// verify follows the first step with further ones, and then checks the weights. Each step
// has new gradients. With constant gradients Adam would move by just their sign, and wrong
// constants would not show.
//
// It ends with a reset. Otherwise a gradient that has become zero would let its moments
// decay into subnormal numbers during the timed launches.
func (s *state) verify() error {
	for step := 1; step < checkedSteps; step++ {
		fillErr := s.fillGradients(step)
		stepErr := s.step() // even after a failure, because the other ranks wait for this one
		if err := errors.Join(fillErr, stepErr); err != nil {
			return err
		}
	}
	mismatch := s.compare(s.device, s.w)
	resetErr := s.reset()
	return errors.Join(mismatch, resetErr)
}
