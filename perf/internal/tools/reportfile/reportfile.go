// Package reportfile writes the files that --report names.
package reportfile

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

	"github.com/kernelgate/kernelgate/perf/internal/report"
	"github.com/kernelgate/kernelgate/perf/internal/tools/output"
)

// A File is where to write a report, and in which format.
type File struct {
	Format, Path string
}

var namedFormat = regexp.MustCompile(`^([a-z]+)=(.*)$`)

// Parse takes FORMAT=FILE, or a path whose extension gives the format.
func Parse(value string) (File, error) {
	file := File{Path: value}
	if match := namedFormat.FindStringSubmatch(value); match != nil {
		file = File{Format: match[1], Path: match[2]}
	} else {
		file.Format = report.ForExtension(strings.ToLower(filepath.Ext(value)))
	}
	if !slices.Contains(report.Names(), file.Format) {
		return file, fmt.Errorf("expected a file that ends in .txt, .md, .json, .xml or .html, or FORMAT=FILE with one of %s",
			strings.Join(report.Names(), ", "))
	}
	if file.Path == "" || file.Path == "-" {
		return file, errors.New("name a file; --format is for standard output")
	}
	return file, nil
}

// Write tries every file, even if one fails.
func Write(view *report.View, files []File) error {
	var problems []error
	for _, file := range files {
		problems = append(problems, file.write(view))
	}
	return errors.Join(problems...)
}

func (f File) write(view *report.View) error {
	var text bytes.Buffer
	if err := view.Write(&text, f.Format); err != nil {
		return fmt.Errorf("write %s: %w", f.Path, err)
	}
	return output.Write(f.Path, text.Bytes())
}

// Outdate replaces the reports that an earlier run has left in the files of --report, so that
// none says Pass if this run ends without a verdict. It touches no file that is not a report.
// It takes the raw command line, since a bad flag ends a run too.
func Outdate(args []string) error {
	var files []File
	for i, arg := range args {
		value, joined := strings.CutPrefix(arg, "--report=")
		followsFlag := i > 0 && args[i-1] == "--report"
		if !joined && !followsFlag {
			continue
		}
		if file, err := Parse(value); err == nil && holdsReport(file.Path) {
			files = append(files, file)
		}
	}
	return Write(report.Pending(), files)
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
