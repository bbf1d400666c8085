package external

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/casename"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/sys/builds"
)

// A sample of a Go benchmark lasts for this many times its first iteration, within the limits
// below. So a set-up that the benchmark does not exclude from its time is at most a twentieth of
// the sample, unless it is more than that under go test too.
const (
	firstIterationsInSample = 20
	shortestSample          = 20 * time.Millisecond
	longestSample           = time.Second // the default of go test
)

// goBenchmarks is a test binary with ordinary Benchmark functions. It implements Source.
type goBenchmarks struct {
	Options
	program process.Program

	importPath string                 // see pkg
	functions  []string               // the families, once they have been listed
	families   map[string][]result.ID // the cases of each family that has been run
	found      map[result.ID]finding
}

// A finding is what a single iteration showed of a case.
type finding struct {
	sampleTime time.Duration
	failed     *Outcome // nil unless the case failed then
}

func (g *goBenchmarks) Config(context.Context) result.Config {
	config := result.Config{result.ProgramKind: result.GoBenchmarks}
	config[result.Binary], _ = builds.Digest(g.program.Path) // empty if it cannot be read
	if info, err := buildinfo.ReadFile(g.program.Path); err == nil {
		config[result.Toolchain] = info.GoVersion
		config[result.BuildFlags] = builds.DigestFlags(info.Settings)
	}
	return config
}

// List runs each Benchmark function for one iteration, since only that shows its sub-benchmarks.
func (g *goBenchmarks) List(ctx context.Context, wanted func(string) bool, expected []result.ID) ([]result.ID, error) {
	if err := g.listFunctions(ctx); err != nil {
		return nil, err
	}
	var ids []result.ID
	for _, family := range g.functions {
		if !wanted(family) {
			continue
		}
		if err := g.explore(ctx, family); err != nil {
			return nil, err
		}
		own := g.families[family]
		ids = append(ids, own...)

		// A failure may have hidden the sub-benchmarks that come after it.
		if slices.ContainsFunc(own, func(id result.ID) bool { return g.found[id].failed != nil }) {
			for _, id := range expected {
				if id.Pkg == g.pkg() && id.Family() == family && !slices.Contains(ids, id) {
					ids = append(ids, id)
				}
			}
		}
	}
	return ids, nil
}

// pkg is the import path of the package under test.
func (g *goBenchmarks) pkg() string {
	if g.importPath == "" {
		g.importPath, _ = builds.PackageOf(g.program.Path)
	}
	return g.importPath
}

func (g *goBenchmarks) listFunctions(ctx context.Context) error {
	if g.functions != nil {
		return nil
	}
	output := head{limit: mostOutput}
	p := g.program
	p.Args = []string{"-test.list=^Benchmark"}
	end, err := g.run(ctx, p, &output, &output)
	if err != nil {
		return err
	}
	if end.failure != "" {
		return fmt.Errorf("%s: %s", end.failure, strings.Join(lastLines(output.text, 20), "\n"))
	}
	g.functions = []string{}
	for _, match := range functionName.FindAllSubmatch(output.text, -1) {
		g.functions = append(g.functions, string(match[1]))
	}
	return nil
}

var functionName = regexp.MustCompile(`(?m)^Benchmark([\pL\pN_]*)$`)

// explore finds a family's cases, unless that has been done.
func (g *goBenchmarks) explore(ctx context.Context, family string) error {
	if _, done := g.families[family]; done {
		return nil
	}
	outcome, err := g.runBenchmarks(ctx, family, "1x")
	if err != nil {
		return err
	}
	g.families[family] = nil
	for _, c := range outcome.Cases {
		var f finding
		if c.Failure != "" {
			f.failed = &outcome
		}
		if times := c.Values(result.Time); len(times) > 0 {
			f.sampleTime = time.Duration(min(firstIterationsInSample*times[0], float64(longestSample)))
		}
		g.found[c.ID] = f
		g.families[family] = append(g.families[family], c.ID)
	}
	return nil
}

// Failed is false, because each failure is of one benchmark.
func (g *goBenchmarks) Failed() bool { return false }

func (g *goBenchmarks) CanSelect() bool { return true }

// Batches gives each case a process of its own, so that none inherits another's heap.
func (g *goBenchmarks) Batches(ids []result.ID) [][]result.ID {
	return slices.Collect(slices.Chunk(ids, 1))
}

func (g *goBenchmarks) Sample(ctx context.Context, batch []result.ID, r Request) (Outcome, error) {
	id := batch[0]
	if failed := g.found[id].failed; failed != nil {
		return *failed, nil // if it hung, it would do so again
	}
	benchtime := max(g.found[id].sampleTime, shortestSample).String()
	if r.Iterations > 0 {
		benchtime = fmt.Sprintf("%dx", r.Iterations)
	}
	outcome, err := g.runBenchmarks(ctx, id.Name, benchtime)
	if err != nil {
		return outcome, err
	}

	// The process may also fail in the function that would have run the case.
	c := outcome.Case(id)
	for _, other := range outcome.Cases {
		if c.Failure == "" && strings.HasPrefix(id.Name, other.Name+"/") {
			c.Failure = other.Failure
		}
	}
	return outcome, nil
}

// runBenchmarks runs the benchmark of that name, or all below it.
func (g *goBenchmarks) runBenchmarks(ctx context.Context, name, benchtime string) (Outcome, error) {
	var levels []string
	for _, level := range casename.Name("Benchmark" + name).Parts() {
		levels = append(levels, "^"+regexp.QuoteMeta(level)+"$")
	}
	p := g.program
	p.Args = []string{
		"-test.run=^$", "-test.bench=" + strings.Join(levels, "/"), "-test.benchtime=" + benchtime,
		"-test.benchmem", "-test.v=test2json", "-test.paniconexit0",
	}
	log := newTestLog(g.pkg())
	end, err := g.run(ctx, p, log, log)
	if err != nil {
		return Outcome{}, err
	}
	outcome := log.finish(name, end.failure)
	outcome.Telemetry = end.telemetry
	return outcome, nil
}
