package perf

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/backend/connect"
	"github.com/kernelgate/kernelgate/perf/internal/data/pattern"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/report"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/run/launcher"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/run/progress"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/sys/builds"
	"github.com/kernelgate/kernelgate/perf/internal/text/escape"
)

// testRun is what Main and Bench share. go test runs benchmarks one at a time.
var testRun struct {
	families []string
	benched  []string
	failed   bool
	backend  string // of the first job, so that a GPU which is lost does not give way to the CPU
	idle     bool   // under a launcher, with no case of several ranks
	scratch  string // the folder of a rebuilt binary, if there is one
}

// Main is the whole of a TestMain. It names every family that the package's
// Benchmark functions pass to Bench, runs the tests, and exits. Under a launcher
// only rank 0 runs them, and the other ranks serve it.
func Main(m *testing.M, families ...Family) {
	Worker(families...)
	for _, f := range families {
		testRun.families = append(testRun.families, f.Name)
	}
	if launcher.Present() {
		if testRun.idle = !slices.ContainsFunc(families, Family.hasRanks); !testRun.idle {
			if err := launcher.Join(); err != nil {
				progress.New(os.Stderr, "").Printf("%v", err)
				launcher.Exit(2)
			}
		}
	}
	code := m.Run()
	if code == 0 && testFlag("bench") != "" && testFlag("list") == "" && connect.CanMeasure && !testRun.idle {
		if err := checkLeftovers(); err != nil {
			testLog().Printf("%v", err)
			testRun.failed = true
		}
	}
	// go test forgets some failures of benchmarks, so the harness keeps count.
	if code == 0 && testRun.failed {
		fmt.Println("FAIL")
		code = 1
	}
	os.RemoveAll(testRun.scratch)
	launcher.Exit(code)
}

func (f Family) hasRanks() bool {
	return f.Cases != nil && slices.ContainsFunc(backend.Names(), func(name string) bool {
		cases := f.Cases(Target{Backend: name, World: comm.World{Ranks: 2, Nodes: 1, Launched: true}})
		return slices.ContainsFunc(cases, func(c Case) bool { return c.SetupRank != nil })
	})
}

// Bench is the whole of a family's Benchmark function. It measures the cases
// that -bench selects, reports -count samples of each as sub-benchmarks, and
// fails wherever kernelgate check would, unless KERNELGATE_GATE is off.
func Bench(b *testing.B, f Family) {
	b.Helper()
	ran, err := bench(b, f.Name)
	if err != nil {
		testRun.failed = true
		b.Fatal(escape.Log(err.Error()))
	}
	if !ran {
		b.SkipNow() // or go test would time this function itself
	}
}

// bench reports whether it ran any sub-benchmark.
func bench(b *testing.B, family string) (ran bool, err error) {
	if !slices.Contains(testRun.families, family) {
		return false, fmt.Errorf("the package needs a TestMain that passes family %s to perf.Main", family)
	}
	if b.Name() != "Benchmark"+family {
		return false, fmt.Errorf("family %s belongs in a function named Benchmark%[1]s, not %s", family, b.Name())
	}
	if testRun.benched = append(testRun.benched, family); testRun.idle {
		return false, nil
	}
	gated, err := isGated()
	if err != nil {
		return false, err
	}
	j, err := openJob(b.Context(), gated, func(name string) bool { return name == family })
	if err != nil || j.Empty() {
		return false, err
	}
	if gated && j.HasBaseline() && j.Refusal() != nil {
		return false, conclude(j.Refusal())
	}
	release, err := j.Lock(b.Context())
	if err != nil {
		return false, err
	}
	defer release()
	if gated && j.HasBaseline() {
		return check(b, j)
	}
	set, err := j.Run(b.Context(), linesWanted(), nil)
	ran = replay(b, j, set)
	if err != nil {
		return ran, err
	}
	if !gated {
		testLog().Printf("nothing was gated, as %s is off", gateVariable)
		return ran, nil
	}
	pkg, _ := builds.Package()
	verdict := &gate.Report{}
	verdict.Configs[1] = []result.Config{j.Runner().Config()}
	verdict.MarkIncomplete(fmt.Sprintf("nothing was gated, as %s has no baseline of %s; record one with \"kernelgate record %s\", or set %s=off for the numbers alone",
		j.Folder(), family, pkg, gateVariable))
	return ran, conclude(verdict)
}

func check(b *testing.B, j *job.Job) (ran bool, err error) {
	verdict, set, err := j.Check(b.Context(), linesWanted())
	ran = replay(b, j, set)
	if err != nil {
		return ran, err
	}
	verdict.Advise("run it again while the machine is quieter, or with a larger KERNELGATE_BUDGET; or widen KERNELGATE_BOUND; or record again")
	return ran, conclude(verdict)
}

const gateVariable = "KERNELGATE_GATE"

// isGated is false for a user who wants only the numbers.
func isGated() (bool, error) {
	switch value := os.Getenv(gateVariable); value {
	case "", "on":
		return true, nil
	case "off":
		return false, nil
	default:
		return false, fmt.Errorf("%s is %q: expected on or off", gateVariable, value)
	}
}

// checkLeftovers fails if the baseline expects cases of this package that no
// Benchmark function ran.
func checkLeftovers() error {
	gated, err := isGated()
	if err != nil || !gated {
		return err
	}
	j, err := openJob(context.Background(), gated, func(name string) bool { return !slices.Contains(testRun.benched, name) })
	if err != nil || len(j.Expected.Cases)+len(j.Expected.Lost) == 0 {
		return err
	}
	return conclude(gate.Judge(j.Expected, &result.Set{}, j.Policy))
}

// openJob selects among this package's cases of some families. Unless gated, it reads
// neither the baseline nor the policy.
func openJob(ctx context.Context, gated bool, wanted func(family string) bool) (*job.Job, error) {
	settings, err := job.ReadSettings(nil)
	if err != nil {
		return nil, err
	}
	if os.Getenv("KERNELGATE_BASELINES") != "" && !filepath.IsAbs(settings.Baselines) {
		settings.Baselines = filepath.Join(job.ModuleRoot(), settings.Baselines) // go test runs in each package's folder
	}
	if gated {
		settings.NamedBaselines = false // it fails all the same, after printing the results
		if err := settings.LoadPolicy(); err != nil {
			return nil, err
		}
	}
	if settings.Bench, err = pattern.Parse(testFlag("bench")); err != nil {
		return nil, err
	}
	if settings.Skip, err = pattern.Parse(testFlag("skip")); err != nil {
		return nil, err
	}
	programs, err := currentPrograms()
	if err != nil {
		return nil, err
	}
	pkg, _ := builds.Package()
	settings.Target.Backend = cmp.Or(testRun.backend, settings.Target.Backend)
	j, err := job.Open(ctx, job.Options{
		Settings: settings, Programs: programs, Log: testLog(), OnePackage: true,
		Labels: result.Config{result.Commit: job.Commit(ctx, settings.Baselines)},
		Scope:  func(id result.ID) bool { return id.Pkg == pkg && wanted(id.Family()) },
	}, gated)
	if err == nil {
		testRun.backend = j.Runner().Target.Backend
	}
	return j, err
}

// currentPrograms is nil if this binary has the code as it is written. Go's build cache
// misses an edit to a header outside a package's folder, so where there are such headers
// a binary that is built anew does the measuring.
var currentPrograms = sync.OnceValues(func() ([]process.Program, error) {
	// Only go test sets this flag. A binary that is run by hand may be older on purpose.
	if testFlag("paniconexit0") != "true" {
		return nil, nil
	}
	ctx := context.Background()
	stale, err := runner.IsTestStale(ctx)
	if err != nil || !stale {
		return nil, err
	}
	if launcher.Hosts() != nil {
		return nil, errors.New("the build cache does not watch all of this package's headers; launch a binary from go test -c -a")
	}
	testRun.scratch, err = job.Scratch()
	if err != nil {
		return nil, err
	}
	testLog().Printf("building the package again, since Go's build cache does not watch all of its headers")
	return runner.RebuildTest(ctx, testRun.scratch)
})

// testLog indents, so that no line of it reads as a result or a configuration.
func testLog() *progress.Log { return progress.New(os.Stdout, "  ") }

func conclude(r *gate.Report) error {
	var text strings.Builder
	if err := report.Text(&text, r); err != nil {
		return err
	}
	testLog().Printf("%s", text.String())
	if r.Verdict != gate.Pass {
		return errors.New(result.VerdictPrefix + string(r.Verdict))
	}
	return nil
}

func testFlag(name string) string {
	if f := flag.Lookup("test." + name); f != nil {
		return f.Value.String()
	}
	return ""
}

// linesWanted is how many times go test runs each sub-benchmark.
func linesWanted() int {
	count, _ := strconv.Atoi(testFlag("count")) // the flag is a number
	return max(count, 1) * (strings.Count(testFlag("cpu"), ",") + 1)
}
