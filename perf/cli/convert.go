package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

func (a *app) convert() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert FILE",
		Short: "Print a result file in another format",
		Long: `Print a result file in another format. FILE is known by its content, and may be a class's folder, or - for standard input.

  Reads                                            Writes, with --to
  Go benchmark text, go test -json                 bench
  Grid's Benchmark_usqcd.csv                       usqcd
  logs of nccl-tests and rccl-tests
  the NCCL tuner's measurements                    tuner
  the table of Adam's schedules                    adam
  DistIR's grid search                             grid
  a telemetry summary, nvidia-smi --format=csv     telemetry

The exit code is 1 if the file has a case that failed, and 3 if its run did not finish.`,
		Example: "  kernelgate convert all_reduce.log --collective allreduce\n  kernelgate convert full.txt --to usqcd > Benchmark_usqcd.csv\n" +
			"  kernelgate convert gpus.csv --to telemetry --node head",
		Args: cobra.ExactArgs(1),
	}
	readSettings, readOptions := settingFlags(cmd), importFlags(cmd, "collective", "world", "node", "gpus")
	to := cmd.Flags().String("to", formats.Writable[0], "`format` to write: "+strings.Join(formats.Writable, ", "))
	completeFrom(cmd, "to", formats.Writable)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		settings, err := readSettings()
		if err != nil {
			return err
		}
		options, err := readOptions()
		if err != nil {
			return err
		}
		if !slices.Contains(formats.Writable, *to) {
			return fmt.Errorf("--to is %q: expected one of %s", *to, strings.Join(formats.Writable, ", "))
		}
		file, err := a.open(paths[0], options)
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("bench") {
			set, err := file.Set()
			if err != nil {
				return err
			}
			if set = set.Filter(selection(settings)); len(set.Cases) == 0 {
				return fmt.Errorf("--bench %q matches no case in %s", settings.Bench, file.Name)
			}
			file = formats.FromSet(set, file.Name)
		}
		a.noteOutcome(file)
		warnings, err := file.Write(a.stdout, formats.Kind(*to))
		a.warn(warnings)
		return err
	}
	return cmd
}

// noteOutcome keeps a failure from being lost in a format that has no place for one.
func (a *app) noteOutcome(file *formats.File) {
	if file.Measurements != nil || file.Summaries != nil {
		return
	}
	set, _ := file.Set() // only those two are made on demand
	if set.Aborted != "" {
		a.code = exitNoVerdict
		a.log.Printf("%s: the run did not finish: %q", file.Name, set.Aborted)
	}
	if failed := set.Filter(func(c *result.Case) bool { return c.Failure != "" }).Cases; len(failed) > 0 {
		a.code = exitFailed
		a.log.Printf("%s: %d failed, such as %q: %q", file.Name, len(failed), failed[0].Name, failed[0].Failure)
	}
}
