// Package runner measures cases in worker processes. A round visits each case
// once, in shuffled order and in fresh processes. The runner is the watchdog.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"time"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/run/progress"
	"github.com/kernelgate/kernelgate/perf/internal/sys/machine"
)

// Options set up a Runner.
type Options struct {
	Programs []process.Program
	Hosts    []process.Host // one for each rank under a launcher; else nil
	Target   protocol.Target
	Ranks    int           // without a launcher; default: every GPU, and at least two
	Class    string        // default: the GPU's, or LocalClass
	Timeout  time.Duration // for one sample of one case
	Labels   result.Config // further configuration lines
	Log      *progress.Log
	// Echo passes what workers print on to Log. That of a failed case always is.
	Echo bool

	// Burdens are work to add to cases, as shares of their time.
	Burdens map[result.ID]float64

	// These serve tests. Conform is protocol.Request's, and ShareGPUs lets ranks
	// outnumber the GPUs, which makes their times meaningless.
	Conform, ShareGPUs bool
}

// LocalClass is a CPU's class unless another is named.
const LocalClass = "local"

// AllDevices, in place of a GPU's index, asks for each in turn.
const AllDevices = "all"

// A Case is a case and the program that has it.
type Case struct {
	protocol.Case
	program int
}

// ID identifies the case in results.
func (c Case) ID() result.ID { return result.ID{Pkg: c.Pkg, Name: c.Name} }

// A Runner measures on one device, and on ranks. It serves one goroutine.
type Runner struct {
	Options
	devices   []device.Info
	oneDevice bool // the user chose a GPU, and no further ones
	launched  []seat
	config    result.Config
	builds    []map[string]string // the configuration lines of each program, after List
	echoed    map[string]bool
	stalling  map[result.ID]sample.Stalling

	ceilings     sample.Ceilings // the best so far
	roofedRounds int             // rounds that had a use for them
}

// ErrNoHarness means that there is no program to measure.
var ErrNoHarness = errors.New("none of the packages uses the harness: no TestMain calls perf.Main")

// New leaves out the optional programs that do not use the harness.
func New(ctx context.Context, o Options) (*Runner, error) {
	r := &Runner{Options: o, echoed: map[string]bool{}, stalling: map[result.ID]sample.Stalling{}}
	r.Programs, r.Target.World = nil, comm.World{Ranks: max(o.Ranks, 2), Nodes: 1}
	if o.Hosts != nil {
		r.launched, r.Target.World = launchedSeats(o.Hosts)
		if r.Target.Threads = 1; o.Ranks != 0 && o.Ranks != len(o.Hosts) {
			return nil, fmt.Errorf("--ranks is %d, and the launcher started %d", o.Ranks, len(o.Hosts))
		}
	}
	for _, p := range o.Programs {
		if p.Optional {
			w, err := start(ctx, process.Local{}, p)
			if errors.Is(err, errNotWorker) {
				continue
			}
			if err != nil {
				return nil, err
			}
			w.stop()
		}
		r.Programs = append(r.Programs, p)
	}
	if len(r.Programs) == 0 {
		return nil, ErrNoHarness
	}
	return r, nil
}

// Beside returns a runner of other programs on the same device, which it has identified.
func (r *Runner) Beside(ctx context.Context, programs []process.Program) (*Runner, error) {
	o := r.Options
	o.Programs = programs
	o.Burdens = nil
	other, err := New(ctx, o)
	if err != nil {
		return nil, err
	}
	return other, other.Identify(ctx)
}

// once asks a fresh worker one thing.
func (r *Runner) once(ctx context.Context, p process.Program, request protocol.Request) (protocol.Reply, error) {
	w, err := start(ctx, process.Local{}, p)
	if err != nil {
		return protocol.Reply{}, err
	}
	defer w.stop()
	request.Target = r.Target
	reply, err := w.ask(ctx, request, max(r.Timeout, leastStart))
	r.echo(w, err != nil)
	return reply, err
}

// Examine says what the machine has and lacks.
func (r *Runner) Examine(ctx context.Context) ([]protocol.Finding, error) {
	reply, err := r.once(ctx, r.Programs[0], protocol.Request{Op: protocol.Examine})
	return reply.Findings, err
}

// Identify finds the device, and settles Target and Class.
func (r *Runner) Identify(ctx context.Context) error {
	if r.Target.Device == AllDevices {
		return errors.New("only run and upgrade take --device all")
	}
	var reply protocol.Reply
	var err error
	if r.launched != nil {
		reply.Devices, err = r.identifyLaunched(ctx)
	} else {
		reply, err = r.once(ctx, r.Programs[0], protocol.Request{Op: protocol.Identify})
	}
	if err != nil {
		return err
	}
	r.devices, r.oneDevice = reply.Devices, r.Target.Device != "" && r.Ranks == 0 && len(reply.Devices) > 1
	if r.launched == nil && r.Ranks == 0 {
		r.Target.World.Ranks = max(len(r.devices), 2)
	}
	info := r.devices[0]
	r.Target.Backend = info.Backend
	if r.Traits().OnGPU {
		r.Target.Device = info.ID
	}
	for i := range r.Programs {
		r.Programs[i].Batch = r.Traits().OnHost
	}
	r.Class = cmp.Or(r.Class, info.Class, LocalClass)
	sampling := result.FreshProcesses
	if r.launched != nil && r.Traits().OnHost {
		sampling = result.SameProcesses
	}
	r.configure(info.Config)
	r.configure(r.Labels)
	r.configure(map[string]string{
		"goos": runtime.GOOS, "goarch": runtime.GOARCH, result.CPU: machine.CPUName(), result.Host: machine.Name(),
		result.Backend: info.Backend, result.Class: r.Class, result.Device: info.Name, result.DeviceID: info.ID,
		result.Sampling: sampling,
	})
	return nil
}

// Traits are those of the backend, once it has been named or identified.
func (r *Runner) Traits() backend.Traits { return backend.Named(r.Target.Backend) }

// Devices lists the one that has been identified, then the machine's other GPUs.
func (r *Runner) Devices() []device.Info { return r.devices }

// Inspect returns an error if the GPU is busy or thermally throttled.
func (r *Runner) Inspect(ctx context.Context) error {
	if !r.Traits().HasTelemetry {
		return nil
	}
	_, err := r.once(ctx, r.Programs[0], protocol.Request{Op: protocol.Inspect})
	return err
}

// configure replaces the configuration, which earlier samples still refer to.
func (r *Runner) configure(lines map[string]string) {
	next := result.Config{}
	maps.Copy(next, r.config)
	for key, value := range lines {
		if value = result.OneLine(value); value != "" {
			next[key] = value
		}
	}
	if !maps.Equal(next, r.config) {
		r.config = next
	}
}

// Config describes the device, and the libraries that cases have used so far.
func (r *Runner) Config() result.Config { return r.config }

// ConfigOf is Config, with the lines of the program that has a case.
func (r *Runner) ConfigOf(c Case) result.Config {
	if c.program == 0 { // which identified the device
		return r.config
	}
	config := maps.Clone(r.config)
	maps.Copy(config, r.builds[c.program])
	return config
}

// ProgramOf is the program that has a case.
func (r *Runner) ProgramOf(c Case) process.Program { return r.Programs[c.program] }

// List returns every program's cases for the backend, and those of names that
// a program can parse. refused has the others, with the reason if a family gave one.
func (r *Runner) List(ctx context.Context, names []string) (cases []Case, refused map[string]string, err error) {
	refused = map[string]string{}
	r.builds = make([]map[string]string, len(r.Programs))
	for i, p := range r.Programs {
		reply, err := r.once(ctx, p, protocol.Request{Op: protocol.List, Names: names})
		if err != nil {
			return nil, nil, fmt.Errorf("list the cases of %s: %w", p, err)
		}
		for _, c := range reply.Cases {
			cases = append(cases, Case{c, i})
		}
		maps.Copy(refused, reply.Refused)
		r.builds[i] = reply.Build
	}
	for _, name := range names {
		if slices.ContainsFunc(cases, func(c Case) bool { return c.Name == name }) {
			delete(refused, name)
		} else if _, ok := refused[name]; !ok {
			refused[name] = ""
		}
	}
	return cases, refused, nil
}

// Runs reports whether a case of that name belongs to this kind of run. Under a
// launcher only those of its world do, and without one only the others. A number
// of ranks, or one GPU, that the user chose leaves out the rest too.
func (r *Runner) Runs(name string) bool {
	w := comm.WorldOf(name)
	if r.launched != nil || r.Ranks != 0 && w.Ranks != 0 {
		return w == r.Target.World
	}
	return !w.Launched && (w.Ranks == 0 || !r.oneDevice)
}
