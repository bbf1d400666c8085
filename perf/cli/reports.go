package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/report"
	"github.com/kernelgate/kernelgate/perf/internal/run/launcher"
	"github.com/kernelgate/kernelgate/perf/internal/tools/reportfile"
)

// reportFlags are --format and --report.
type reportFlags struct {
	app    *app
	format string
	values []string
	files  []reportfile.File // after check
}

func (a *app) addReportFlags(cmd *cobra.Command) *reportFlags {
	f := &reportFlags{app: a}
	names := report.Names()
	cmd.Flags().StringVar(&f.format, "format", names[0], "`name` of the format on standard output: "+strings.Join(names, ", "))
	completeFrom(cmd, "format", names)
	cmd.Flags().StringArrayVar(&f.values, "report", nil,
		"`file` to write a report to as well: .txt, .md, .json, .xml, .html or FORMAT=FILE; may be repeated")
	return f
}

// check reads the flags, and makes sure that the files can be written.
func (f *reportFlags) check() error {
	if err := checkChoice("format", f.format, report.Names()); err != nil {
		return err
	}
	for _, value := range f.values {
		file, err := reportfile.Parse(value)
		if err != nil {
			return fmt.Errorf("--report %q: %w", value, err)
		}
		if err := f.app.outputs.Add(file.Path); err != nil {
			return err
		}
		f.files = append(f.files, file)
	}
	return nil
}

// write sets the exit code, and writes a view to the files and to standard output. It tries
// them all, even if one fails.
func (f *reportFlags) write(view *report.View, exitCode int) error {
	f.app.code = exitCode
	filesErr := reportfile.Write(view, f.files)
	stdoutErr := view.Write(f.app.stdout, f.format)
	return errors.Join(filesErr, stdoutErr)
}

// outdateReports keeps the reports of an earlier run from passing for those of this one.
func outdateReports(args []string) error {
	if launcher.Present() && !launcher.First() {
		return nil
	}
	wantsHelp := slices.Contains(args, "--help") || slices.Contains(args, "-h")
	if wantsHelp || findCommand(args).Flags().Lookup("report") == nil {
		return nil
	}
	return reportfile.Outdate(args)
}
