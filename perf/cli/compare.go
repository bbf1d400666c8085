package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/report"
	"github.com/kernelgate/kernelgate/perf/internal/tools/compare"
	"github.com/kernelgate/kernelgate/perf/internal/tools/input"
)

func (a *app) compare() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Judge two files of results, or baseline folders",
		Long:  "Judge two files in any format that convert reads, or baseline folders. One of them may be -, for standard input.",
		Example: "  kernelgate compare old.txt new.txt\n  kernelgate compare baselines/local new.txt\n" +
			"  kernelgate compare --any-hardware Benchmark_usqcd.csv new.txt",
		Args: cobra.ExactArgs(2),
	}
	settingFlags := addSettingFlags(cmd, with(policyFlags, "class", "baselines"))
	importFlags := addImportFlags(cmd, "collective", "world")
	reports := a.addReportFlags(cmd)
	impact := addImpactFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		settings, settingsErr := settingFlags.read()
		in, importErr := importFlags.read(a)
		if err := errors.Join(settingsErr, reports.check(), importErr, impact.Check()); err != nil {
			return err
		}
		if root := compare.BaselinesAround(paths[0]); root != "" && !cmd.Flags().Changed("baselines") {
			settings.Baselines = root
			settings.NamedBaselines = false
		}
		if err := settings.LoadPolicy(); err != nil {
			return err
		}
		restore := input.CollectLessOften(200, 960<<20)
		defer restore()
		verdict, oldCases, err := compare.Files(in, paths[0], paths[1], settings)
		if err != nil {
			return err
		}
		verdict.Impact = impact.Predict(in, verdict, oldCases, settings.Policy.Rules)
		return reports.write(report.Of(verdict), verdict.ExitCode())
	}
	return cmd
}
