package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/report"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
)

func (a *app) compare() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "compare OLD NEW",
		Short:   "Judge two files of results, or baseline folders",
		Long:    "Judge two files in any format that convert reads, or baseline folders. One of them may be -, for standard input.",
		Example: "  kernelgate compare old.txt new.txt\n  kernelgate compare baselines/local new.txt\n  kernelgate compare --any-hardware Benchmark_usqcd.csv new.txt",
		Args:    cobra.ExactArgs(2),
	}
	readSettings, readFormat := settingFlags(cmd, append(slices.Clone(policyFlags), "class", "baselines")...), reportFlags(a, cmd, report.Of)
	readOptions, impact := importFlags(cmd, "collective", "world"), a.impactFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		settings, err := readSettings()
		format, formatErr := readFormat()
		options, optionsErr := readOptions()
		if err := errors.Join(err, formatErr, optionsErr, impact.check()); err != nil {
			return err
		}
		if root := baselinesAround(paths[0]); root != "" && !cmd.Flags().Changed("baselines") {
			settings.Baselines = root
			settings.NamedBaselines = false
		}
		if err := settings.LoadPolicy(); err != nil {
			return err
		}
		defer spareCollection(200, 960<<20)()
		before, after, err := a.readPair(paths, settings.Class, options)
		if err != nil {
			return err
		}
		keep := selection(settings)
		before, after, doubts := formats.LineUp(before, after, keep)
		expected, run := before, after
		if settings.Bench.String() != "" {
			expected, run = before.Filter(keep), after.Filter(keep)
		}
		if len(expected.Cases)+len(run.Cases) == 0 {
			return fmt.Errorf("--bench %q matches no case in %s or %s", settings.Bench, paths[0], paths[1])
		}
		names := slices.Concat(before.Names(), after.Names())
		settings.Policy.Rules = settings.Policy.Rules.Among(names)
		verdict := gate.Judge(expected, run, settings.Policy)
		verdict.Advise("compare more samples, from a quieter machine, or widen --bound; check and ab settle such doubts by taking turns")
		review := settings.Policy.Review(names, cmp.Or(after.Settings(result.Class)...), baseline.Classes(settings.Baselines))
		verdict.Notes, verdict.Sides = slices.Concat(verdict.Notes, doubts, review), runner.SideNames
		imported := len(after.Settings(result.ImportedFrom)) > 0
		verdict.Suggest(func(c gate.Case) string {
			if imported { // another tool measured it
				return ""
			}
			return measurement(c)
		})
		if len(expected.Cases) < len(before.Cases) {
			verdict.Subset = fmt.Sprintf("%d of the old side's %d cases", len(expected.Cases), len(before.Cases))
		}
		verdict.Impact = impact.predict(verdict, before.Cases, settings.Policy.Rules, options)
		return a.conclude(format, verdict)
	}
	return cmd
}

// baselinesAround returns the folder of classes that a side is, or lies in; or "".
func baselinesAround(path string) string {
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
