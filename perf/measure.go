package perf

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/machine"
	"github.com/kernelgate/kernelgate/perf/internal/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/sample"
)

// measure takes one sample of a case, and leaves the device empty.
func measure(d device.Device, c Case, verify bool) (reply protocol.Reply, err error) {
	defer func() {
		if released := d.Release(); err == nil {
			err = released
		}
	}()
	kernels, err := setUp(d, c)
	if errors.Is(err, device.ErrUnsupported) || errors.Is(err, device.ErrOutOfMemory) {
		return protocol.Reply{Skip: err.Error()}, nil
	}
	if err != nil {
		return reply, err
	}
	for _, k := range kernels {
		if _, err := d.Time(1, k.Launch); err != nil {
			return reply, err
		}
	}
	if verify {
		if err := kernels[0].Verify(); err != nil {
			return reply, fmt.Errorf("wrong result: %w", err)
		}
	}
	launch := kernels[0].Launch
	if len(kernels) > 1 {
		turn := -1
		launch = func() error {
			turn = (turn + 1) % len(kernels)
			return kernels[turn].Launch()
		}
	}
	reply = protocol.Reply{Copies: len(kernels), Libraries: kernels[0].Libraries}
	reply.Sample, err = sample.Take(d, sample.PlanFor(d.Info().Backend), launch)
	return reply, err
}

var configKey = regexp.MustCompile(`^[a-z][a-z0-9._-]*$`)

// setUp returns the copies of a case that are to take turns.
func setUp(d device.Device, c Case) ([]Kernel, error) {
	free, err := d.Available()
	if err != nil {
		return nil, err
	}
	if c.Memory > free {
		return nil, fmt.Errorf("%w: it needs %d bytes, and %d are free", device.ErrOutOfMemory, c.Memory, free)
	}
	if c.HostMemory > 0 {
		host, err := machine.Available()
		if err != nil {
			return nil, err
		}
		if c.HostMemory > host {
			return nil, fmt.Errorf("%w: it needs %d bytes on the host, and %d are free", device.ErrOutOfMemory, c.HostMemory, host)
		}
	}
	kernels := make([]Kernel, copies(d.Info(), c, free))
	for i := range kernels {
		if kernels[i], err = c.Setup(d); err != nil {
			return nil, err
		}
		if kernels[i].Launch == nil || kernels[i].Verify == nil {
			return nil, errors.New("its Setup returned no Launch or no Verify")
		}
	}
	for key := range kernels[0].Libraries {
		if !configKey.MatchString(key) {
			return nil, fmt.Errorf("its library %q needs a name in lower case, without spaces", key)
		}
	}
	return kernels, nil
}

// copies is how many copies of a case's data fill a GPU's cache three times. A
// CPU's cases run warm: its cache's true size is unknown on a shared host.
func copies(info device.Info, c Case, free int64) int64 {
	if info.Backend != device.CUDA || c.Memory == 0 || c.HostMemory > 0 || c.Devices > 1 {
		return 1
	}
	const most = 256
	return max(min((3*info.Cache-1)/c.Memory+1, most, free/2/c.Memory), 1)
}
