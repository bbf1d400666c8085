//go:build linux && cgo

package perftest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cpudevice"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cudadevice"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/run/launcher"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/run/progress"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/testkit/standin"
)

// ConformRanks makes Conform's checks of cases that run on several ranks. names
// returns the full names of those cases. Each must be listed or parsed by a family that
// TestMain gave to perf.Main. A case may be skipped only on a real GPU. The cases run on:
//
//   - threads that share memory, with each instruction set
//   - the stand-ins for the driver and NCCL, with the .cu files that sources name
//   - Open MPI and MPICH, where installed; the calling test is started under each
//   - NCCL on every GPU, or with two processes on the only one
func ConformRanks(t *testing.T, names func(perf.Target) []string, sources ...string) {
	t.Helper()
	conformOn(t, []int{2, 3, 6}, 3, names, sources)
}

// ConformOn is ConformRanks for cases that need a certain number of ranks. The
// ranks share the GPUs if they have to.
func ConformOn(t *testing.T, ranks int, names func(perf.Target) []string, sources ...string) {
	t.Helper()
	conformOn(t, []int{ranks}, ranks, names, sources)
}

// conformOn runs the cases on every transport. Over shared memory it tries each number of ranks
// in threadRanks. Where each rank is a process, there are processRanks of them.
func conformOn(t *testing.T, threadRanks []int, processRanks int, names func(perf.Target) []string, sources []string) {
	t.Helper()
	if hosts := launcher.Hosts(); hosts != nil { // rerunUnderMPI has started this process
		conform(t, names, runner.Options{Hosts: hosts, Target: protocol.Target{Backend: device.CPU}})
		return
	}
	for _, isa := range cpudevice.ISAs() {
		for _, ranks := range threadRanks {
			t.Run(fmt.Sprintf("%s-on-%d", isa, ranks), func(t *testing.T) {
				conform(t, names, runner.Options{
					Programs: []process.Program{{InPlace: true}},
					Target:   protocol.Target{Backend: device.CPU, ISA: isa.String()},
					Ranks:    ranks,
				})
			})
		}
	}

	onGPUs := runner.Options{Target: protocol.Target{Backend: device.CUDA}, ShareGPUs: true}
	if len(threadRanks) == 1 { // the cases need just that many; otherwise each GPU gets a rank
		onGPUs.Ranks = processRanks
	}
	standIns := map[string]string{
		"stand-in":          fmt.Sprint("devices=", processRanks),
		"stand-in-reversed": "devices=1 reverse=1",
	}
	for name, settings := range standIns {
		t.Run(name, func(t *testing.T) {
			standin.Use(t, "ipc=1 "+settings, sources...)
			conform(t, names, onGPUs)
		})
	}
	callingTest := t.Name()
	for _, implementation := range standin.MPIs {
		t.Run(implementation, func(t *testing.T) {
			rerunUnderMPI(t, implementation, processRanks, callingTest)
		})
	}
	t.Run("gpu", func(t *testing.T) {
		if _, err := cudadevice.Identify(""); errors.Is(err, cudadevice.ErrNoGPU) {
			t.Skip(err)
		}
		conform(t, names, onGPUs)
	})
}

// rerunUnderMPI has mpirun start this test binary on some ranks, to run just one test.
func rerunUnderMPI(t *testing.T, implementation string, ranks int, test string) {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
	mpirun, env := standin.Mpirun(t, implementation)
	args := slices.Concat(mpirun[1:], []string{strconv.Itoa(ranks), os.Args[0], "-test.v", "-test.timeout=5m", "-test.run", pattern})
	cmd := exec.CommandContext(t.Context(), mpirun[0], args...)
	cmd.Env = slices.Concat(os.Environ(), env)
	output, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- PASS") {
		t.Errorf("%v\n%s", err, output)
	}
}

// conform runs one round of the named cases, in which the workers check them instead of timing them.
func conform(t *testing.T, names func(perf.Target) []string, o runner.Options) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			launcher.Abandon()
			t.Fatal(err)
		}
	}
	if o.Programs == nil {
		o.Programs = []process.Program{{Args: []string{"-test.run=^$"}}} // this test binary
	}
	o.Conform = true
	o.Echo = true
	o.Timeout = 2 * time.Minute
	o.Log = progress.New(t.Output(), "")
	r, err := runner.New(t.Context(), o)
	must(err)
	must(r.Identify(t.Context()))

	wanted := names(perf.Target{Backend: r.Target.Backend, World: r.Target.World})
	cases, refused, err := r.List(t.Context(), wanted, nil)
	must(err)
	cases = slices.DeleteFunc(cases, func(c runner.Case) bool { return !slices.Contains(wanted, c.Name) })
	if len(refused) > 0 || len(cases) == 0 {
		t.Fatalf("of %d names these are not cases: %v", len(wanted), refused)
	}

	onRealGPU := strings.HasSuffix(t.Name(), "/gpu")
	if onRealGPU {
		release, err := r.Lock(t.Context(), cases)
		must(err)
		defer release()
	}
	set := &result.Set{}
	must(r.Round(t.Context(), set, cases, 0, func() error { return nil }))
	for _, c := range set.Cases {
		if onRealGPU && c.Skip != "" {
			t.Logf("%s was skipped: %s", c.Name, c.Skip)
		} else if !c.Measured() {
			t.Errorf("%s: %s%s", c.Name, c.Failure, c.Skip)
		}
	}
	if onRealGPU && !slices.ContainsFunc(set.Cases, (*result.Case).Measured) {
		t.Skip("no case could run")
	}
}
