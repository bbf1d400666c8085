package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/report"
	"github.com/kernelgate/kernelgate/perf/internal/run/launcher"
	"github.com/kernelgate/kernelgate/perf/internal/tools/output"
)

// reportFlags adds --format and --report, and returns a function that reads them.
// What that returns writes the files as well as to its writer.
func reportFlags[R any](a *app, cmd *cobra.Command, present func(R) *report.View) func() (func(io.Writer, R) error, error) {
	names := report.Names()
	name := cmd.Flags().String("format", names[0], "`name` of the format on standard output: "+strings.Join(names, ", "))
	completeFrom(cmd, "format", names)
	values := cmd.Flags().StringArray("report", nil, "`file` to write a report to as well: .txt, .md, .json, .xml, .html or FORMAT=FILE; may be repeated")
	return func() (func(io.Writer, R) error, error) {
		if !slices.Contains(names, *name) {
			return nil, fmt.Errorf("--format is %q: expected one of %s", *name, strings.Join(names, ", "))
		}
		var files []reportFile
		for _, value := range *values {
			file, err := parseReportFile(value)
			if err != nil {
				return nil, fmt.Errorf("--report %q: %w", value, err)
			}
			if err := a.outputs.Add(file.path); err != nil {
				return nil, err
			}
			files = append(files, file)
		}
		return func(w io.Writer, r R) error { return writeReports(present(r), w, *name, files) }, nil
	}
}

type reportFile struct{ format, path string }

var namedFormat = regexp.MustCompile(`^([a-z]+)=(.*)$`)

func parseReportFile(value string) (reportFile, error) {
	file := reportFile{report.ForExtension(strings.ToLower(filepath.Ext(value))), value}
	if match := namedFormat.FindStringSubmatch(value); match != nil {
		file = reportFile{match[1], match[2]}
	}
	switch {
	case !slices.Contains(report.Names(), file.format):
		return file, fmt.Errorf("expected a file that ends in .txt, .md, .json, .xml or .html, or FORMAT=FILE with one of %s", strings.Join(report.Names(), ", "))
	case file.path == "" || file.path == "-":
		return file, errors.New("name a file; --format is for standard output")
	}
	return file, nil
}

// outdateReports replaces the reports that an earlier run has left in the files of --report,
// so that none says Pass if this run ends without a verdict. It reads the arguments itself,
// since a bad flag ends a run too. It touches no file that is not a report.
func outdateReports(args []string) error {
	if launcher.Present() && !launcher.First() {
		return nil
	}
	cmd, _, _ := new(app).root().Find(args)
	if cmd.Flags().Lookup("report") == nil || slices.Contains(args, "--help") || slices.Contains(args, "-h") {
		return nil
	}
	var files []reportFile
	for i, arg := range args {
		value, named := strings.CutPrefix(arg, "--report=")
		if !named && (i == 0 || args[i-1] != "--report") {
			continue
		}
		if file, err := parseReportFile(value); err == nil && holdsReport(file.path) {
			files = append(files, file)
		}
	}
	return writeReports(report.Pending(), io.Discard, report.Names()[0], files)
}

func holdsReport(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, report.OpeningBytes)) // what was read decides
	return report.IsReport(start)
}

// writeReports tries every destination, whatever became of the others.
func writeReports(view *report.View, stdout io.Writer, format string, files []reportFile) (problems error) {
	for _, file := range files {
		var text bytes.Buffer
		if err := view.Write(&text, file.format); err != nil {
			problems = errors.Join(problems, fmt.Errorf("write %s: %w", file.path, err))
		} else {
			problems = errors.Join(problems, output.Write(file.path, text.Bytes()))
		}
	}
	return errors.Join(problems, view.Write(stdout, format))
}
