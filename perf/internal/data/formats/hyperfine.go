package formats

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/text/envvar"
)

// Hyperfine is what hyperfine --export-json writes.
const Hyperfine Kind = "hyperfine"

var hyperfineEntry = format{
	kind:       Hyperfine,
	title:      "hyperfine's JSON",
	signatures: [][]string{{"results", "command", "mean", "stddev", "user", "system"}},
	readJSON:   readHyperfine,
	kindIsPkg:  true,
}

type hyperfineReport struct {
	Results []hyperfineResult
}

// A hyperfineResult has the runs of one command. Times are by the wall clock, in seconds.
type hyperfineResult struct {
	Command    string // or the name from --command-name
	Parameters map[string]string
	Times      []float64
	ExitCodes  []*int `json:"exit_codes"` // nil for a run that a signal ended
}

func readHyperfine(f *File, documents []document, _ Options) error {
	// When it exports to a pipe, hyperfine writes all results so far after each command.
	seen := map[string]bool{}
	for _, d := range documents {
		var report hyperfineReport
		if err := d.decode(&report); err != nil {
			return err
		}
		for _, r := range report.Results {
			key := fmt.Sprintln(r.name(), r.Times)
			if seen[key] {
				continue
			}
			seen[key] = true
			if err := f.addHyperfineResult(r, d.line); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *File) addHyperfineResult(r hyperfineResult, line int) error {
	// Each run is a process of its own. So the runs are samples, and are not marked as imported.
	b := benchmark{name: r.name(), config: result.Config{result.Sampling: result.FreshProcesses}, failure: r.failure()}
	if len(r.Times) == 0 {
		return f.errorAt(line, fmt.Errorf("%.200q has no times", b.name))
	}
	for _, seconds := range r.Times {
		b.samples = append(b.samples, []result.Value{timeOf(seconds, 1e9)})
	}
	return f.addBenchmark(Hyperfine, line, b)
}

// name is the command, and then the parameters that it does not show. Names are committed and posted.
func (r hyperfineResult) name() string {
	name := r.Command
	for _, key := range slices.Sorted(maps.Keys(r.Parameters)) {
		if !strings.Contains(r.Command, r.Parameters[key]) {
			name += "/" + key + "=" + r.Parameters[key]
		}
	}
	return envvar.HideCredentials(name)
}

// failure says why the runs cannot be judged, or returns "".
func (r hyperfineResult) failure() string {
	for i, code := range r.ExitCodes {
		if code == nil {
			return fmt.Sprintf("a signal ended run %d", i+1)
		}
		if *code != 0 {
			return fmt.Sprintf("run %d exited with %d", i+1, *code)
		}
	}
	if slices.Contains(r.Times, 0) { // hyperfine subtracts the time that a shell takes to start
		return "a run took no longer than its shell takes to start; give hyperfine --shell=none"
	}
	return ""
}
