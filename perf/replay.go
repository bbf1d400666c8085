package perf

import (
	"maps"
	"os"
	"testing"

	"github.com/kernelgate/kernelgate/perf/internal/data/casename"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/sys/builds"
	"github.com/kernelgate/kernelgate/perf/internal/text/escape"
)

// replay hands the workers' samples to go test. It prints the configuration, then runs a
// sub-benchmark for each case that only reports them. It returns whether it ran any.
func replay(b *testing.B, j *job.Job, set *result.Set) (ran bool) {
	config := maps.Clone(j.Runner().Config())
	for _, key := range []string{"goos", "goarch", result.CPU} {
		delete(config, key) // go test prints these
	}
	out := result.NewWriter(os.Stdout)
	pkg, _ := builds.Package()
	out.Configure(pkg, config)
	for _, selected := range j.Cases {
		c := set.Case(selected.ID())
		if c.Failure == "" && len(c.Samples) < linesWanted() {
			out.Outcome(c) // go test shows a skip only with -v
			continue
		}
		b.Run(casename.Name(c.Name).WithinFamily(), reporter(c))
		ran = true
	}
	return ran
}

// reporter returns a benchmark that reports the next sample on each line. go
// test calls it several times for one line, always with the same B.
func reporter(c *result.Case) func(*testing.B) {
	var current *testing.B
	line := -1
	return func(b *testing.B) {
		if c.Failure != "" {
			testRun.failed = true
			b.Fatal(escape.Log(c.Failure))
		}
		if b != current {
			current = b
			line++
		}
		// With no time on the host's clock, go test soon stops raising b.N.
		b.StopTimer()
		b.ResetTimer()
		b.N = c.Samples[line].Iterations //nolint:staticcheck // the line shows the launches that were timed
		for _, v := range c.Samples[line].Values {
			b.ReportMetric(v.Value, v.Unit)
		}
	}
}
