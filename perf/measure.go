package perf

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/backend/sensors"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/measure/rank"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
	"github.com/kernelgate/kernelgate/perf/internal/sys/machine"
)

// A visit is one device's part in one sample of a case.
type visit struct {
	Case
	request  protocol.Request
	device   sample.Device
	rank     *rank.Rank        // nil for a device by itself
	observer *sensors.Observer // nil without telemetry

	// prepare sets these.
	clock        sample.Clock
	launch       func() error
	reply        protocol.Reply
	verification *verification // nil unless the request asked to verify
}

// agree stops every rank where one has to.
func (v *visit) agree(err error) error {
	if v.rank == nil {
		return err
	}
	return v.rank.Agree(err)
}

// measure takes the sample, and leaves the device empty.
func (v *visit) measure() (protocol.Reply, error) {
	err := v.prepare()
	switch {
	case err != nil:
	case v.request.Conform:
		_, err = v.clock.Time(1, v.launch)
	default:
		v.reply.Telemetry = v.observe(func() float64 {
			v.reply.Sample, err = v.take()
			return v.reply.Sample.Nanoseconds
		})
	}
	if err == nil && v.verification != nil {
		err = v.verifyTimedLaunches()
	}
	return v.reply, v.release(err)
}

func (v *visit) take() (sample.Sample, error) {
	if v.request.Verify || v.request.Stalls == sample.DoesStall {
		return sample.Survey(v.clock, v.traits().Plan, v.launch, v.request.Stalls)
	}
	return sample.Take(v.clock, v.traits().Plan, v.launch)
}

func (v *visit) traits() backend.Traits { return backend.Named(v.device.Info().Backend) }

// release frees the case, and returns the visit's error or else its own.
func (v *visit) release(err error) error {
	if errors.Is(err, rank.ErrBroken) {
		return err
	}
	var released error
	if v.rank != nil {
		released = v.rank.Release()
	}
	return cmp.Or(err, errors.Join(released, v.device.Release()))
}

// prepare sets the case up, launches it once and checks the result.
func (v *visit) prepare() error {
	free, err := v.room()
	if err := v.agree(err); err != nil {
		return skippable{err}
	}
	kernels, buffers, err := v.setUp(free)
	if err := v.agree(err); err != nil {
		return skippable{err}
	}
	if v.request.Conform {
		if err := v.rejectsAtFirst(kernels[0]); err != nil {
			return err
		}
	}
	if v.request.Verify {
		if err := v.beginVerifying(&kernels[0], buffers); err != nil {
			return err
		}
	}
	if err := v.first(kernels); err != nil {
		return err
	}
	v.reply = protocol.Reply{Copies: len(kernels), Libraries: kernels[0].Libraries}
	if v.clock, v.launch = v.device, kernels[0].Launch; len(kernels) > 1 {
		turn := -1
		v.launch = func() error {
			turn = (turn + 1) % len(kernels)
			return kernels[turn].Launch()
		}
	}
	if v.rank != nil {
		together := rank.Clock{Agreement: &v.rank.Agreement, Device: v.device, LeadIn: v.rank.LineUp}
		if v.traits().OnGPU {
			// A forced algorithm may rule out the allreduce that a barrier is.
			if together.LeadIn = v.rank.Barrier; v.Tuning != (comm.Tuning{}) {
				together.LeadIn = v.launch
			}
		}
		v.clock = together
	}
	if v.request.Burden > 0 {
		return v.burden()
	}
	return nil
}

// burden follows each launch with the filling of a scratch buffer, for calibrate.
func (v *visit) burden() error {
	// It is small beside a batch, and on a GPU long enough not to wait for the host.
	size := int64(64 << 10)
	if v.traits().OnGPU {
		size = max(v.device.Info().Cache/2, 256)
	}
	scratch, err := v.device.Alloc(size)
	if err := v.agree(err); err != nil {
		return skippable{err}
	}
	fill := func() error { return v.device.Fill(scratch, device.Float32, 1) }
	v.launch, err = sample.Burden(v.clock, v.traits().Plan, v.launch, fill, v.request.Burden)
	return err
}

// observe calls take, and returns what the device says of it.
func (v *visit) observe(take func() (nanoseconds float64)) map[string]float64 {
	values := map[string]float64{}
	if v.observer == nil {
		take()
	} else {
		values = v.observer.During(take)
	}
	if gpu, ok := v.device.(interface{ Registers() map[string]int }); ok {
		for kernel, n := range gpu.Registers() {
			values[kernel+result.Registers] = float64(n)
		}
	}
	return values
}

// skippable marks an error from a stage at which a lack skips the case.
type skippable struct{ error }

func (s skippable) Unwrap() error { return s.error }

// first launches each copy once, and checks the result.
func (v *visit) first(kernels []Kernel) error {
	for _, k := range kernels {
		_, err := v.device.Time(1, k.Launch)
		if v.rank == nil && v.request.Op == protocol.Prepare && errors.Is(err, device.ErrOutOfMemory) {
			return skippable{err} // the other side has the memory
		}
		if v.rank == nil && err != nil {
			return err
		}
		// A transport finds out only at the call that it cannot do one.
		if err != nil && !errors.Is(err, device.ErrUnsupported) {
			return fmt.Errorf("%w; %w", err, rank.ErrBroken)
		}
		if err := v.agree(err); err != nil {
			return skippable{err}
		}
	}
	if !v.request.Verify {
		return nil
	}
	return v.verifyFirstLaunch()
}

// room returns the device's free memory, if the case fits.
func (v *visit) room() (int64, error) {
	free, err := v.device.Available()
	if err != nil {
		return 0, err
	}
	onNode := int64(max(v.request.Seat.OnNode, 1))
	sharers, limit := int64(1), int64(0)
	if v.request.Twice {
		onNode, sharers = 2*onNode, 2
	}
	if v.traits().OnHost {
		sharers, limit = onNode, v.request.Target.Memory
	}
	needs := func(bytes, times int64) string {
		return fmt.Sprintf("it needs %.0f bytes", float64(bytes)*float64(times))
	}
	if v.Memory > free/sharers {
		return 0, fmt.Errorf("%w: %s, and %d are free", device.ErrOutOfMemory, needs(v.Memory, sharers), free)
	}
	if limit > 0 && v.Memory > limit/sharers {
		return 0, fmt.Errorf("%w: %s, and --memory allows %d", device.ErrOutOfMemory, needs(v.Memory, sharers), limit)
	}
	if v.HostMemory > 0 {
		host, err := machine.Available()
		if err != nil {
			return 0, err
		}
		if v.HostMemory > host/onNode {
			return 0, fmt.Errorf("%w: %s on the host, and %d are free", device.ErrOutOfMemory, needs(v.HostMemory, onNode), host)
		}
	}
	return free, nil
}

var configKey = regexp.MustCompile(`^[a-z][a-z0-9._-]*$`)

// setUp returns the copies of a case that are to take turns, and the first one's buffers.
func (v *visit) setUp(free int64) (kernels []Kernel, buffers []device.Buffer, err error) {
	kernels = make([]Kernel, copies(v.device.Info(), v.Case, free))
	for i := range kernels {
		if v.rank != nil {
			kernels[i], err = v.SetupRank(v.device, v.rank)
		} else {
			kernels[i], err = v.Setup(v.device)
		}
		if err != nil {
			return nil, nil, err
		}
		if kernels[i].Launch == nil || kernels[i].Verify == nil {
			return nil, nil, errors.New("its Setup returned no Launch or no Verify")
		}
		if i == 0 {
			buffers = v.device.Buffers()
		}
	}
	for key := range kernels[0].Libraries {
		if !configKey.MatchString(key) {
			return nil, nil, fmt.Errorf("its library %q needs a name in lower case, without spaces", key)
		}
	}
	return kernels, buffers, nil
}

// copies is how many copies of a case's data fill a GPU's cache three times. A
// CPU's cases run warm: its cache's true size is unknown on a shared host.
func copies(info device.Info, c Case, free int64) int64 {
	if !backend.Named(info.Backend).OnGPU || c.Memory == 0 || c.HostMemory > 0 || c.Devices > 1 || c.SetupRank != nil {
		return 1
	}
	const most = 256
	return max(min((3*info.Cache-1)/c.Memory+1, most, free/2/c.Memory), 1)
}
