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
// returns their full names, which a family that TestMain gave to perf.Main lists
// or parses. A case may be skipped only on a real GPU. They run on:
//
//   - threads that share memory, with each instruction set
//   - the stand-ins for the driver and NCCL, with the .cu files that sources name
//   - Open MPI and MPICH, where installed; the calling test is started under each
//   - NCCL on every GPU, or with two processes on the only one
func ConformRanks(t *testing.T, names func(perf.Target) []string, sources ...string) {
	t.Helper()
	conformOn(t, []int{2, 3, 6}, 3, names, sources)
}

// ConformOn is ConformRanks for cases that need a certain number of ranks. Those
// share the GPUs if they have to.
func ConformOn(t *testing.T, ranks int, names func(perf.Target) []string, sources ...string) {
	t.Helper()
	conformOn(t, []int{ranks}, ranks, names, sources)
}

func conformOn(t *testing.T, threads []int, processes int, names func(perf.Target) []string, sources []string) {
	t.Helper()
	onCPU := protocol.Target{Backend: device.CPU}
	if hosts := launcher.Hosts(); hosts != nil {
		conform(t, names, runner.Options{Hosts: hosts, Target: onCPU})
		return
	}
	for _, isa := range cpudevice.ISAs() {
		for _, ranks := range threads {
			t.Run(fmt.Sprintf("%s-on-%d", isa, ranks), func(t *testing.T) {
				onCPU.ISA = isa.String()
				conform(t, names, runner.Options{Programs: []process.Program{{InPlace: true}}, Target: onCPU, Ranks: ranks})
			})
		}
	}
	onGPUs := runner.Options{Target: protocol.Target{Backend: device.CUDA}, ShareGPUs: true}
	if len(threads) == 1 {
		onGPUs.Ranks = processes
	}
	for name, settings := range map[string]string{"stand-in": fmt.Sprint("devices=", processes), "stand-in-reversed": "devices=1 reverse=1"} {
		t.Run(name, func(t *testing.T) {
			standin.Use(t, "ipc=1 "+settings, sources...)
			conform(t, names, onGPUs)
		})
	}
	test := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	for _, implementation := range standin.MPIs {
		t.Run(implementation, func(t *testing.T) {
			command, env := standin.Mpirun(t, implementation)
			cmd := exec.CommandContext(t.Context(), command[0], append(command[1:], strconv.Itoa(processes), os.Args[0], "-test.v", "-test.timeout=5m", "-test.run", test)...)
			cmd.Env = slices.Concat(os.Environ(), env)
			if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS") {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
	t.Run("gpu", func(t *testing.T) {
		if _, err := cudadevice.Identify(""); errors.Is(err, cudadevice.ErrNoGPU) {
			t.Skip(err)
		}
		conform(t, names, onGPUs)
	})
}

func conform(t *testing.T, names func(perf.Target) []string, o runner.Options) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			launcher.Abandon()
			t.Fatal(err)
		}
	}
	if o.Programs == nil {
		o.Programs = []process.Program{{Args: []string{"-test.run=^$"}}}
	}
	o.Conform, o.Echo, o.Timeout, o.Log = true, true, 2*time.Minute, progress.New(t.Output(), "")
	r, err := runner.New(t.Context(), o)
	must(err)
	must(r.Identify(t.Context()))
	wanted := names(perf.Target{Backend: r.Target.Backend, World: r.Target.World})
	cases, refused, err := r.List(t.Context(), wanted)
	must(err)
	if cases = slices.DeleteFunc(cases, func(c runner.Case) bool { return !slices.Contains(wanted, c.Name) }); len(refused) > 0 || len(cases) == 0 {
		t.Fatalf("of %d names these are not cases: %v", len(wanted), refused)
	}
	real := strings.HasSuffix(t.Name(), "/gpu")
	if real {
		release, err := r.Lock(t.Context(), cases)
		must(err)
		defer release()
	}
	set := &result.Set{}
	must(r.Round(t.Context(), set, cases, 0, func() error { return nil }))
	for _, c := range set.Cases {
		if real && c.Skip != "" {
			t.Logf("%s was skipped: %s", c.Name, c.Skip)
		} else if !c.Measured() {
			t.Errorf("%s: %s%s", c.Name, c.Failure, c.Skip)
		}
	}
	if real && !slices.ContainsFunc(set.Cases, (*result.Case).Measured) {
		t.Skip("no case could run")
	}
}
