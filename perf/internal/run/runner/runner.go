// Package runner measures cases in worker processes, and builds the programs that those
// processes run.
//
// A round takes one sample of each case, in shuffled order and in fresh processes. The runner
// never touches a device itself, so it can be the watchdog: it kills a worker that does not
// reply in time, and starts another for the remaining cases.
//
// A program without the harness is no worker. Package external runs it, and external.go puts its
// samples into the same rounds and turns.
//
// Start reading at [Runner.Round], or at [Pair.Round] for two builds that take turns.
package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
	"github.com/kernelgate/kernelgate/perf/internal/run/external"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/run/progress"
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
	// StoredClasses are those that have a baseline.
	StoredClasses []string
	// WantsFamily, if not nil, spares a test binary from running Benchmark functions that are not selected.
	WantsFamily func(family string) bool
	Log         *progress.Log
	// Echo passes what workers print on to Log. The output of a failed case is logged even without it.
	Echo bool

	// ExtraWork slow cases down on purpose, for calibrate. Each value is the extra work for
	// a case, as a share of its time.
	ExtraWork map[result.ID]float64

	// Conform, which is for tests, checks each case and its Verify instead of timing it.
	Conform bool
	// ShareGPUs, which is for tests, lets ranks outnumber the GPUs. Their times are then meaningless.
	ShareGPUs bool
}

// A Runner measures on one device, and on ranks. It serves one goroutine.
type Runner struct {
	Options

	launched  []placement   // one for each rank under a launcher; else nil
	devices   []device.Info // after Identify: the chosen device, then the other GPUs
	oneDevice bool          // the user chose one of several GPUs, and asked for no ranks
	config    result.Config
	builds    []map[string]string // after List: the configuration lines of each program

	sources map[int]external.Source // by index, for the Programs that are no workers
	watcher *worker                 // it reads the telemetry for those; see watch
	locked  bool                    // the devices are held, by this runner or by the one that it is beside

	echoed   map[string]bool // the lines of workers' output that have been logged
	stalling map[result.ID]sample.Stalling

	ceilings           sample.Ceilings // the best readings so far
	roundsWithRoofline int             // rounds so far that needed the ceilings
}

// ErrNoBenchmarks means that there is no program to measure.
var ErrNoBenchmarks = errors.New("none of the packages has a Benchmark function")

// New returns a runner of the programs in o. Call Identify next.
func New(ctx context.Context, o Options) (*Runner, error) {
	r := &Runner{
		Options:  o,
		sources:  map[int]external.Source{},
		echoed:   map[string]bool{},
		stalling: map[result.ID]sample.Stalling{},
	}
	r.Target.World = comm.World{Ranks: max(o.Ranks, 2), Nodes: 1}
	if o.Hosts != nil {
		if o.Ranks != 0 && o.Ranks != len(o.Hosts) {
			return nil, fmt.Errorf("--ranks is %d, and the launcher started %d", o.Ranks, len(o.Hosts))
		}
		r.launched, r.Target.World = placeOnHosts(o.Hosts)
		r.Target.Threads = 1
	}
	if len(o.Programs) == 0 {
		return nil, ErrNoBenchmarks
	}
	r.Programs = slices.Clone(o.Programs)
	for i, p := range r.Programs {
		kind, err := kindOf(ctx, p)
		if err != nil {
			return nil, err
		}
		r.Programs[i].Kind = kind
	}
	return r, nil
}

// kindOf starts a test binary to see whether it is a worker. Other programs are what they say.
func kindOf(ctx context.Context, p process.Program) (process.Kind, error) {
	if p.Kind != process.TestBinary {
		return p.Kind, nil
	}
	w, err := startWorker(ctx, process.Local{}, p)
	if errors.Is(err, errNotWorker) {
		return process.GoBenchmarks, nil
	}
	if err == nil {
		w.stop()
	}
	return process.Worker, err
}

// anyWorker returns a program that can answer for the device. That is the running one, unless
// one of the runner's uses the harness.
func (r *Runner) anyWorker() process.Program {
	for _, p := range r.Programs {
		if p.Kind == process.Worker {
			return p
		}
	}
	return process.Program{Env: r.Programs[0].Env}
}

// Beside returns a runner of other programs on the same device. It has already called
// Identify on the new runner.
func (r *Runner) Beside(ctx context.Context, programs []process.Program) (*Runner, error) {
	o := r.Options
	o.Programs = programs
	o.ExtraWork = nil
	other, err := New(ctx, o)
	if err != nil {
		return nil, err
	}
	other.locked = r.locked
	err = other.Identify(ctx)
	other.oneDevice = r.oneDevice // Target names the device by now, whether or not the user did
	return other, err
}

// setupTimeout limits a request that is not a sample. Such a request may have to start a
// driver, so a short --timeout must not cut it off.
func (r *Runner) setupTimeout() time.Duration { return max(r.Timeout, startTimeout) }

// askFreshWorker starts a worker, sends it one request and stops it.
func (r *Runner) askFreshWorker(ctx context.Context, p process.Program, request protocol.Request) (protocol.Reply, error) {
	w, err := startWorker(ctx, process.Local{}, p)
	if err != nil {
		return protocol.Reply{}, err
	}
	defer w.stop()
	request.Target = r.Target
	reply, err := w.ask(ctx, request, r.setupTimeout())
	r.echo(w, err != nil)
	return reply, err
}
