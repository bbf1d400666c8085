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
	families []string    // that were given to Main
	benched  []string    // those whose Benchmark function has run
	failed   bool        // any benchmark has
	backend  string      // of the first job, so that a GPU which is lost does not give way to the CPU
	idle     bool        // this is under a launcher, and the package has no case of several ranks
	scratch  job.Scratch // holds the test binary, if that had to be built again
}

// Main is the whole of a TestMain. It names every family that the package's
// Benchmark functions pass to Bench, runs the tests, and exits. Under a launcher
// only rank 0 runs them, and the other ranks serve it.
func Main(m *testing.M, families ...Family) {
	Worker(families...)
	for _, f := range families {
		testRun.families = append(testRun.families, f.Name)
	}
	testRun.idle = launcher.Present() && !slices.ContainsFunc(families, Family.hasRanks)
	if launcher.Present() && !testRun.idle {
		if err := launcher.Join(); err != nil {
			progress.New(os.Stderr, "").Printf("%v", err)
			launcher.Exit(2)
		}
	}
	code := m.Run()
	ranBenchmarks := testFlag("bench") != "" && testFlag("list") == ""
	if code == 0 && ranBenchmarks && connect.CanMeasure && !testRun.idle {
		if err := checkUnbenchedFamilies(); err != nil {
			testLog().Printf("%v", err)
			testRun.failed = true
		}
	}
	// go test forgets some failures of benchmarks, so the harness keeps count.
	if code == 0 && testRun.failed {
		fmt.Println("FAIL")
		code = 1
	}
	_ = testRun.scratch.Remove() // it is only temporary
	launcher.Exit(code)
}

// hasRanks reports whether the family has a case of several ranks, on any backend.
func (f Family) hasRanks() bool {
	if f.Cases == nil {
		return false
	}
	world := comm.World{Ranks: 2, Nodes: 1, Launched: true}
	for _, name := range backend.Names() {
		for _, c := range f.Cases(Target{Backend: name, World: world}) {
			if c.SetupRank != nil {
				return true
			}
		}
	}
	return false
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
	testRun.benched = append(testRun.benched, family)
	if testRun.idle {
		return false, nil
	}
	gated, err := isGated()
	if err != nil {
		return false, err
	}
	o, err := jobOptions(b.Context(), gated, func(name string) bool { return name == family })
	if err != nil {
		return false, err
	}

	check := job.Check{Plan: job.CheckPlan{
		Rounds:         linesWanted(),
		Advice:         "run it again while the machine is quieter, or with a larger KERNELGATE_BUDGET; or widen KERNELGATE_BOUND; or record again",
		MeasureAnyway:  true,
		IgnoreBaseline: !gated,
	}}
	defer check.Close()
	err = check.Run(b.Context(), o)
	if check.Job != nil {
		testRun.backend = check.Job.Runner().Target.Backend
	}
	if check.Samples != nil {
		ran = replay(b, check.Job, check.Samples)
	}
	switch {
	case err != nil:
		return ran, err
	case check.Verdict != nil:
		return ran, conclude(check.Verdict)
	case check.Samples == nil: // no case of this family is selected
		return false, nil
	case !gated:
		testLog().Printf("nothing was gated, as %s is off", gateVariable)
		return ran, nil
	}
	return ran, conclude(noBaselineVerdict(check.Job, family))
}

func noBaselineVerdict(j *job.Job, family string) *gate.Report {
	const reason = `nothing was gated, as %s has no baseline of %s; record one with "kernelgate record %s", or set %s=off for the numbers alone`
	pkg, _ := builds.Package()
	verdict := &gate.Report{}
	verdict.Configs[1] = []result.Config{j.Runner().Config()}
	verdict.MarkIncomplete(fmt.Sprintf(reason, j.Folder(), family, pkg, gateVariable))
	return verdict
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

// checkUnbenchedFamilies fails if the baseline expects cases of this package that no
// Benchmark function ran.
func checkUnbenchedFamilies() error {
	gated, err := isGated()
	if err != nil || !gated {
		return err
	}
	ctx := context.Background()
	o, err := jobOptions(ctx, gated, func(name string) bool { return !slices.Contains(testRun.benched, name) })
	if err != nil {
		return err
	}
	j, err := job.OpenWithBaseline(ctx, o)
	if err != nil || len(j.Expected.Cases)+len(j.Expected.Lost) == 0 {
		return err
	}
	return conclude(gate.Judge(j.Expected, &result.Set{}, j.Policy))
}

// jobOptions selects among this package's cases of some families.
func jobOptions(ctx context.Context, gated bool, wanted func(family string) bool) (job.Options, error) {
	settings, err := readSettings(gated)
	if err != nil {
		return job.Options{}, err
	}
	programs, err := currentPrograms()
	if err != nil {
		return job.Options{}, err
	}
	pkg, _ := builds.Package()
	return job.Options{
		Settings:   settings,
		Programs:   programs,
		Scope:      func(id result.ID) bool { return id.Pkg == pkg && wanted(id.Family()) },
		OnePackage: true,
		Log:        testLog(),
		Labels:     result.Config{result.Commit: job.Commit(ctx, settings.Baselines)},
	}, nil
}

// readSettings reads the variables and go test's flags. If gated, it reads the policy too.
func readSettings(gated bool) (job.Settings, error) {
	settings, err := job.ReadSettings(nil)
	if err != nil {
		return settings, err
	}
	settings.Target.Backend = cmp.Or(testRun.backend, settings.Target.Backend)
	if settings.NamedBaselines && !filepath.IsAbs(settings.Baselines) {
		settings.Baselines = filepath.Join(job.ModuleRoot(), settings.Baselines) // go test runs in each package's folder
	}
	if gated {
		settings.NamedBaselines = false // without the folder the run still fails, but prints its results first
		if err := settings.LoadPolicy(); err != nil {
			return settings, err
		}
	}
	settings.Bench, err = pattern.Parse(testFlag("bench"))
	if err != nil {
		return settings, err
	}
	settings.Skip, err = pattern.Parse(testFlag("skip"))
	return settings, err
}

// currentPrograms returns a fresh build of this test binary if the running one may be out of
// date, and else nil. Go's build cache misses an edit to a header outside a package's folder.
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
	folder, err := testRun.scratch.NewFolder()
	if err != nil {
		return nil, err
	}
	testLog().Printf("building the package again, since Go's build cache does not watch all of its headers")
	return runner.RebuildTest(ctx, folder)
})

// testLog indents, so that no line of it reads as a result or a configuration.
func testLog() *progress.Log { return progress.New(os.Stdout, "  ") }

// conclude prints a verdict, and returns an error unless it is a pass.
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

// testFlag is the value of one of go test's flags, or empty.
func testFlag(name string) string {
	if f := flag.Lookup("test." + name); f != nil {
		return f.Value.String()
	}
	return ""
}

// linesWanted is how many times go test runs each sub-benchmark.
func linesWanted() int {
	count, _ := strconv.Atoi(testFlag("count")) // the flag is a number
	cpuSettings := strings.Count(testFlag("cpu"), ",") + 1
	return max(count, 1) * cpuSettings
}
