// Package compare judges two files of results, or baseline folders, without measuring.
package compare

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/report/rerun"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/tools/input"
)

// Files judges the results at newPath against those at oldPath. The settings must have their
// policy. It also returns all of the old side's cases, selected or not.
func Files(in input.Reader, oldPath, newPath string, s job.Settings) (*gate.Report, []*result.Case, error) {
	before, after, err := in.Pair(oldPath, newPath, s.Class)
	if err != nil {
		return nil, nil, err
	}
	before, after, doubts := formats.LineUp(before, after, s.Keeps)
	expected, actual := before, after
	if s.Bench.String() != "" {
		expected = before.Filter(s.Keeps)
		actual = after.Filter(s.Keeps)
	}
	if len(expected.Cases)+len(actual.Cases) == 0 {
		return nil, nil, fmt.Errorf("--bench %q matches no case in %s or %s", s.Bench, oldPath, newPath)
	}

	names := slices.Concat(before.Names(), after.Names())
	s.Policy.Rules = s.Policy.Rules.Among(names)
	verdict := gate.Judge(expected, actual, s.Policy)

	verdict.Sides = runner.SideNames
	verdict.Advise("compare more samples, from a quieter machine, or widen --bound; check and ab settle such doubts by taking turns")
	class := cmp.Or(after.Settings(result.Class)...)
	idleRules := s.Policy.Review(names, class, baseline.Classes(s.Baselines))
	verdict.Notes = slices.Concat(verdict.Notes, doubts, idleRules)
	if imported := len(after.Settings(result.ImportedFrom)) > 0; !imported { // we cannot repeat another tool's run
		verdict.Suggest(measureAgain)
	}
	if len(expected.Cases) < len(before.Cases) {
		verdict.Subset = fmt.Sprintf("%d of the old side's %d cases", len(expected.Cases), len(before.Cases))
	}
	return verdict, before.Cases, nil
}

// measureAgain returns the command that repeats a case, or "" if only another tool can.
func measureAgain(c gate.Case) string {
	info, ok := debug.ReadBuildInfo()
	builtIn := ok && strings.HasPrefix(c.Pkg+"/", info.Main.Path+"/")
	return rerun.Measurement(c, builtIn)
}

// BaselinesAround returns the folder of classes that a path is, or lies in. That is where
// its policy would be. For an ordinary file it returns "".
func BaselinesAround(path string) string {
	if baseline.IsFamily(path) {
		path = filepath.Dir(path)
	}
	if len(baseline.Classes(path)) > 0 {
		return path
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, "..")
	}
	return ""
}
