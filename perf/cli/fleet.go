package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/report"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/tools/fleet"
)

func (a *app) fleet() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "fleet PATH...",
		Short:   "Judge many GPUs' results against each other and the baseline",
		Long:    "Judge many GPUs against each other and the baseline. Each path is a file in any format that convert reads, or a folder of those.",
		Example: "  kernelgate fleet results/ --expect nodes.txt\n  kernelgate fleet head.csv worker.csv",
		Args:    cobra.MinimumNArgs(1),

		Annotations: readsFolders,
	}
	readSettings := settingFlags(cmd, append(slices.Clone(policyFlags), "baselines", "suite")...)
	readFormat := reportFlags(a, cmd, report.OfFleet)
	readOptions := importFlags(cmd, "collective", "world", "gpus")
	expect := cmd.Flags().StringSlice("expect", nil, "`nodes` that should have sent something, or a file of their names")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		settings, err := readSettings()
		format, formatErr := readFormat()
		nodes, nodesErr := expectedNodes(*expect)
		files, filesErr := a.resultsIn(paths, *expect...)
		options, optionsErr := readOptions()
		if err := errors.Join(err, formatErr, nodesErr, filesErr, optionsErr, settings.LoadPolicy()); err != nil {
			return err
		}
		f, problems := a.gather(cmd.Context(), files, options, selection(settings))
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		r, err := f.Judge(fleet.Options{Policy: settings.Policy, Nodes: nodes, Baseline: func(class string, config result.Config) (*result.Set, error) {
			return a.expected(cmd.Context(), settings, class, config)
		}})
		if err != nil {
			return err
		}
		// One bad file among hundreds does not hide what the others say.
		var damaged error
		for _, problem := range problems {
			if r.MarkIncomplete(problem.Error()); !errors.Is(problem, result.ErrEmpty) {
				damaged = errors.Join(damaged, problem)
			}
		}
		if damaged != nil && len(r.Classes)+r.Watched == 0 {
			return damaged
		}
		a.code = r.ExitCode()
		return errors.Join(format(a.stdout, r), damaged)
	}
	return cmd
}

// expectedNodes takes names, and files of them.
func expectedNodes(values []string) (nodes []string, err error) {
	for _, value := range values {
		text, err := os.ReadFile(value)
		switch {
		case err == nil:
			if text, err = result.Decode(bytes.NewReader(text), value); err != nil {
				return nil, err
			}
			nodes = append(nodes, strings.FieldsFunc(comment.ReplaceAllString(string(text), ""), func(r rune) bool { return r == ',' || r <= ' ' })...)
		case strings.ContainsAny(value, `/\`) || strings.HasSuffix(value, ".txt"):
			return nil, fmt.Errorf("--expect: %w", err)
		case value != "":
			nodes = append(nodes, strings.TrimSpace(value))
		}
	}
	return nodes, nil
}

var comment = regexp.MustCompile(`#.*`)

// expected returns the rows of a class's baseline that the suite and the pattern
// select, or nil if there are none.
func (a *app) expected(ctx context.Context, settings job.Settings, class string, config result.Config) (*result.Set, error) {
	if baseline.CheckClass(class) != nil {
		return nil, nil
	}
	settings.Class = class
	settings.Target.Backend = backend.CUDA.Name // whose suites stand for those of other tools
	if traits := backend.Of(config); traits.Measures {
		settings.Target.Backend = traits.Name
	}
	j, err := job.New(ctx, job.Options{Settings: settings, Log: a.log})
	if err == nil {
		err = j.Reload(ctx)
	}
	if err != nil || len(j.Expected.Cases) == 0 {
		return nil, err
	}
	return j.Expected, nil
}
