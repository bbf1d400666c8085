package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/gate"
	"github.com/kernelgate/kernelgate/perf/internal/result"
)

func (a *app) compare() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "compare OLD NEW",
		Short:   "Judge two files of benchmark text, or baseline folders",
		Long:    "Judge two files of benchmark text, or baseline folders. One of them may be -, for standard input.",
		Example: "  kernelgate compare old.txt new.txt\n  kernelgate compare baselines/local new.txt",
		Args:    cobra.ExactArgs(2),
	}
	readSettings, readFormat := settingFlags(cmd, append(slices.Clone(policyFlags), "class")...), formatFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		settings, err := readSettings()
		format, formatErr := readFormat()
		if err := errors.Join(err, formatErr); err != nil {
			return err
		}
		before, after, err := a.readPair(paths, settings.Class)
		if err != nil {
			return err
		}
		before, after, doubts := result.Align(before, after)
		keep := func(c *result.Case) bool { return settings.Bench.Match(c.Name) }
		expected, run := before.Filter(keep), after.Filter(keep)
		if len(expected.Cases)+len(run.Cases) == 0 {
			return fmt.Errorf("--bench %q matches no case in %s or %s", settings.Bench, paths[0], paths[1])
		}
		verdict := gate.Judge(expected, run, settings.Policy)
		verdict.Notes = append(verdict.Notes, doubts...)
		if len(expected.Cases) < len(before.Cases) {
			verdict.Subset = fmt.Sprintf("%d of the old side's %d cases", len(expected.Cases), len(before.Cases))
		}
		return a.conclude(format, verdict)
	}
	return cmd
}

// readPair reads both sides. For a folder of several classes it takes the named
// class, else that of the other side.
func (a *app) readPair(paths []string, class string) (before, after *result.Set, err error) {
	var sets [2]*result.Set
	classes := [2][]string{baseline.Classes(paths[0]), baseline.Classes(paths[1])}
	order := []int{0, 1}
	if len(classes[0]) > 0 {
		slices.Reverse(order)
	}
	for _, i := range order {
		path := paths[i]
		if len(classes[i]) > 0 {
			path, err = chooseClass(path, classes[i], class, sets[1-i])
		}
		if err == nil {
			sets[i], err = a.read(path)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return sets[0], sets[1], nil
}

func chooseClass(root string, classes []string, named string, other *result.Set) (string, error) {
	wanted := []string{named}
	if named == "" {
		if wanted = classes; other != nil && len(classes) > 1 {
			wanted = other.Settings(result.Class)
		}
	}
	if len(wanted) != 1 || !slices.Contains(classes, wanted[0]) {
		return "", fmt.Errorf("%s holds the classes %s; name one of their folders", root, strings.Join(classes, ", "))
	}
	return filepath.Join(root, wanted[0]), nil
}

// read takes a class's folder, one CSV in it, or benchmark text.
func (a *app) read(path string) (*result.Set, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return baseline.Load(path)
	}
	if baseline.IsFamily(path) {
		return baseline.LoadFamily(path)
	}
	return readFile(a, path, result.Read)
}
