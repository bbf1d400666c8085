package input

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
	"github.com/kernelgate/kernelgate/perf/internal/tools/output"
)

// FilesIn replaces each folder among the paths by the files below it. It leaves out hidden
// files, logs and reports.
func FilesIn(paths []string) ([]string, error) {
	return expand(paths, isLogOrReport)
}

// ResultsIn is FilesIn, but includes the .log and .json files in which other tools keep
// results. It leaves out the files in except, which the command uses for something else.
func (in Reader) ResultsIn(paths []string, except ...string) ([]string, error) {
	var excepted []os.FileInfo
	for _, path := range except {
		if info, err := os.Stat(path); err == nil {
			excepted = append(excepted, info)
		}
	}
	return expand(paths, func(path string) bool {
		if !in.mayHoldResults(path) {
			return true
		}
		info, _ := os.Stat(path) // nil is the same as no file
		return slices.ContainsFunc(excepted, func(other os.FileInfo) bool { return os.SameFile(info, other) })
	})
}

func isLogOrReport(path string) bool {
	return slices.Contains([]string{".log", ".err", ".md", ".json", ".html", ".xml"}, filepath.Ext(path))
}

// mayHoldResults reports whether a file that is found in a folder is to be read.
func (in Reader) mayHoldResults(path string) bool {
	if ext := filepath.Ext(path); ext != ".log" && ext != ".json" {
		return !isLogOrReport(path)
	}
	kind, err := Parse(in, path, formats.Identify)
	return err == nil && kind != "" && kind != formats.Bench
}

// expand replaces each folder by its files. Only files found in a folder can be skipped.
func expand(paths []string, skip func(path string) bool) ([]string, error) {
	var files []string
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil && path != "-" {
			return nil, err
		}
		if err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		below, err := visibleFilesBelow(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		files = append(files, slices.DeleteFunc(below, skip)...)
	}
	return files, nil
}

func visibleFilesBelow(root string) ([]string, error) {
	var files []string
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := path != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if !hidden && !entry.IsDir() {
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	return files, err
}

// Protect tells a guard that the command reads the results in a folder, so that no output
// replaces one of them or joins them.
func (in Reader) Protect(guard *output.Guard, folder string) {
	if baseline.IsClass(folder) { // only its CSVs are read, which the guard knows
		return
	}
	guard.ReadsBelow(folder, in.mayHoldResults)
	files, _ := in.ResultsIn([]string{folder}) // the command reports an error
	guard.Reads(files...)                      // a link among them may lead anywhere
}
