package cli

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
)

// readFile takes - for standard input.
func readFile[T any](a *app, path string, read func(r io.Reader, name string) (T, error)) (content T, err error) {
	if path == "-" {
		return read(a.stdin, "standard input")
	}
	f, err := os.Open(path)
	if err != nil {
		return content, err
	}
	defer f.Close()
	return read(f, path)
}

// filesIn replaces each folder by the files below it, except for hidden ones, logs,
// reports and those that the command uses otherwise.
func filesIn(paths []string, except ...string) ([]string, error) { return walk(paths, isAside, except) }

func isAside(path string) bool {
	return slices.Contains([]string{".log", ".err", ".md", ".json", ".html", ".xml"}, filepath.Ext(path))
}

// resultsIn is filesIn, with the .log and .json files in which other tools keep results.
func (a *app) resultsIn(paths []string, except ...string) ([]string, error) {
	return walk(paths, a.isAsideFromResults, except)
}

func (a *app) isAsideFromResults(path string) bool {
	if ext := filepath.Ext(path); ext != ".log" && ext != ".json" {
		return isAside(path)
	}
	kind, err := readFile(a, path, formats.Identify)
	return err != nil || kind == "" || kind == formats.Bench
}

func walk(paths []string, aside func(path string) bool, except []string) (files []string, err error) {
	var others []os.FileInfo
	for _, path := range except {
		if info, err := os.Stat(path); err == nil {
			others = append(others, info)
		}
	}
	for _, root := range paths {
		if info, err := os.Stat(root); err != nil && root != "-" {
			return nil, err
		} else if err != nil || !info.IsDir() {
			files = append(files, root)
			continue
		}
		if err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			hidden := err == nil && path != "." && strings.HasPrefix(entry.Name(), ".")
			if hidden && entry.IsDir() {
				return fs.SkipDir
			}
			if err != nil || hidden || entry.IsDir() {
				return err
			}
			if path = filepath.Join(root, path); aside(path) {
				return nil
			}
			if info, _ := os.Stat(path); !slices.ContainsFunc(others, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
				files = append(files, path)
			}
			return nil
		}); err != nil {
			return nil, fmt.Errorf("%s: %w", root, err)
		}
	}
	return files, nil
}
