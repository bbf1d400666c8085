package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
)

func (a *app) convert() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert FILE",
		Short: "Print a result file in another format",
		Long: `Print a result file in another format. FILE is known by its content, and may be a class's folder, or - for standard input.

` + formatsTable() + `
The exit code is 1 if the file has a case that failed, and 3 if its run did not finish.`,
		Example: "  kernelgate convert all_reduce.log --collective allreduce\n" +
			"  kernelgate convert full.txt --to usqcd > Benchmark_usqcd.csv\n" +
			"  kernelgate convert gpus.csv --to telemetry --node head",
		Args: cobra.ExactArgs(1),
	}
	settingFlags := addSettingFlags(cmd, nil)
	importFlags := addImportFlags(cmd, "collective", "world", "node", "gpus")
	to := cmd.Flags().String("to", formats.Writable[0], "`format` to write: "+strings.Join(formats.Writable, ", "))
	completeFrom(cmd, "to", formats.Writable)

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		settings, err := settingFlags.read()
		if err != nil {
			return err
		}
		in, err := importFlags.read(a)
		if err != nil {
			return err
		}
		if err := checkChoice("to", *to, formats.Writable); err != nil {
			return err
		}
		file, err := in.File(paths[0])
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("bench") {
			set, err := file.Set()
			if err != nil {
				return err
			}
			set = set.Filter(settings.Keeps)
			if len(set.Cases) == 0 {
				return fmt.Errorf("--bench %q matches no case in %s", settings.Bench, file.Name)
			}
			file = formats.FromSet(set, file.Name)
		}
		a.code = exitCodeOf(in.Outcome(file))
		warnings, err := file.Write(a.stdout, formats.Kind(*to))
		in.Warn(warnings)
		return err
	}
	return cmd
}

// formatsTable lists the formats that convert reads, and the names of those that it writes.
func formatsTable() string {
	const row = "  %-48s %s"
	lines := []string{fmt.Sprintf(row, "Reads", "Writes, with --to")}
	for _, format := range formats.Descriptions() {
		line := fmt.Sprintf(row, format.Title, format.To)
		lines = append(lines, strings.TrimRight(line, " "))
	}
	return strings.Join(lines, "\n") + "\n"
}
