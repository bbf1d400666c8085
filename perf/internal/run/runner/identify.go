package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/sys/machine"
)

// LocalClass is a CPU's class unless another is named.
const LocalClass = "local"

// AllDevices, in place of a GPU's index, asks for each GPU in turn.
const AllDevices = "all"

// Identify finds the device. It fills in what the options left open in Target and Class,
// and describes the device in Config.
func (r *Runner) Identify(ctx context.Context) error {
	if r.Target.Device == AllDevices {
		return errors.New("only run and upgrade take --device all")
	}
	devices, err := r.findDevices(ctx)
	if err != nil {
		return err
	}
	r.devices = devices
	r.oneDevice = r.Target.Device != "" && r.Ranks == 0 && len(devices) > 1
	if r.launched == nil && r.Ranks == 0 {
		r.Target.World.Ranks = max(len(devices), 2)
	}
	info := devices[0]
	r.Target.Backend = info.Backend
	if r.Traits().OnGPU {
		r.Target.Device = info.ID
	}
	for i := range r.Programs {
		r.Programs[i].Batch = r.Traits().OnHost
	}
	r.Class = cmp.Or(r.Class, r.classOf(info), LocalClass)
	delete(info.Config, backend.FormerClass)
	if slices.ContainsFunc(r.Programs, func(p process.Program) bool { return p.Kind != process.Worker }) {
		delete(info.Config, result.CPUAffinity) // only a worker binds itself to cores
	}

	sampling := result.FreshProcesses
	if r.launched != nil && r.Traits().OnHost {
		sampling = result.SameProcesses
	}
	r.addConfig(info.Config)
	r.addConfig(r.Labels)
	r.addConfig(map[string]string{
		"goos":          runtime.GOOS,
		"goarch":        runtime.GOARCH,
		result.CPU:      machine.CPUName(),
		result.Host:     machine.Name(),
		result.Backend:  info.Backend,
		result.Class:    r.Class,
		result.Device:   info.Name,
		result.DeviceID: info.ID,
		result.Sampling: sampling,
	})
	return nil
}

// classOf is a device's class. If only the name that an earlier release gave it has a baseline,
// it keeps that name.
func (r *Runner) classOf(info device.Info) string {
	former := info.Config[backend.FormerClass]
	if slices.Contains(r.StoredClasses, former) && !slices.Contains(r.StoredClasses, info.Class) {
		return former
	}
	return info.Class
}

// findDevices returns the device that Target chooses, then the machine's other GPUs.
func (r *Runner) findDevices(ctx context.Context) ([]device.Info, error) {
	if r.launched != nil {
		return r.assignDevicesToRanks(ctx)
	}
	reply, err := r.askFreshWorker(ctx, r.anyWorker(), protocol.Request{Op: protocol.Identify})
	return reply.Devices, err
}

// assignDevicesToRanks gives each of a launcher's ranks a device, and returns the devices that
// rank 0 sees. On each node the first rank takes the first GPU, the second rank the second, and so on.
func (r *Runner) assignDevicesToRanks(ctx context.Context) ([]device.Info, error) {
	if r.Target.Device != "" {
		return nil, errors.New("under a launcher each rank takes a GPU of its own; choose them with CUDA_VISIBLE_DEVICES, not with --device")
	}
	group, err := startGroup(ctx, r.launched, r.anyWorker())
	if err != nil {
		return nil, err
	}
	defer group.stop()
	replies, err := group.askEach(ctx, protocol.Request{Op: protocol.Identify, Target: r.Target}, r.setupTimeout())
	r.echo(group, err != nil)
	if err != nil {
		return nil, err
	}

	assigned := map[string]int{} // ranks that have a device, by node
	for i, reply := range replies {
		p := &r.launched[i]
		if reply.Error != "" {
			return nil, fmt.Errorf("%s: %s", p, reply.Error)
		}
		node := p.host.Name()
		info := reply.Devices[assigned[node]%len(reply.Devices)]
		assigned[node]++
		first := replies[0].Devices[0]
		if info.Class != first.Class || info.Name != first.Name {
			return nil, fmt.Errorf("%s has %s, and rank 0 has %s; the ranks need one kind of hardware",
				p, cmp.Or(info.Class, info.Name), cmp.Or(first.Class, first.Name))
		}
		p.deviceID = info.ID
		p.inPlace = backend.Named(info.Backend).OnHost
	}

	// The nodes may have different drivers, so the configuration names them all.
	devices := replies[0].Devices
	for _, key := range []string{result.Driver, result.Libcuda} {
		devices[0].Config[key] = joinSettings(replies, key)
	}
	return devices, nil
}

// joinSettings names each value that the ranks' devices have for a configuration key.
func joinSettings(replies []protocol.Reply, key string) string {
	var values []string
	for _, reply := range replies {
		values = append(values, reply.Devices[0].Config[key])
	}
	slices.Sort(values)
	return strings.Join(slices.Compact(values), " and ")
}

// Traits are those of the backend, once it has been named or identified.
func (r *Runner) Traits() backend.Traits { return backend.Named(r.Target.Backend) }

// Devices lists the device that has been identified, then the machine's other GPUs.
func (r *Runner) Devices() []device.Info { return r.devices }

// Examine says what the machine has and lacks.
func (r *Runner) Examine(ctx context.Context) ([]protocol.Finding, error) {
	reply, err := r.askFreshWorker(ctx, r.anyWorker(), protocol.Request{Op: protocol.Examine})
	return reply.Findings, err
}

// Inspect returns an error if the GPU is busy or thermally throttled.
func (r *Runner) Inspect(ctx context.Context) error {
	if !r.Traits().HasTelemetry {
		return nil
	}
	_, err := r.askFreshWorker(ctx, r.anyWorker(), protocol.Request{Op: protocol.Inspect})
	return err
}

// Config describes the device, and the libraries that cases have used so far.
// Its lines on the build are those of the first program.
func (r *Runner) Config() result.Config {
	if r.builds == nil { // before List
		return r.config
	}
	return r.ConfigOf(Case{})
}

// addConfig adds lines to the configuration. It makes a new map, because earlier samples
// still refer to the old one.
func (r *Runner) addConfig(lines map[string]string) {
	next := result.Config{}
	maps.Copy(next, r.config)
	for key, value := range lines {
		value = result.OneLine(value)
		if value != "" {
			next[key] = value
		}
	}
	if !maps.Equal(next, r.config) {
		r.config = next
	}
}
