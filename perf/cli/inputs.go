package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
)

// readPair reads both sides. For a folder of several classes it takes the named
// class, else that of the other side.
func (a *app) readPair(paths []string, class string, o formats.Options) (before, after *result.Set, err error) {
	var sets [2]*result.Set
	classes := [2][]string{baseline.Classes(paths[0]), baseline.Classes(paths[1])}
	if len(classes[0])+len(classes[1]) == 0 {
		return a.readBoth(paths, o)
	}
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
			sets[i], err = a.read(path, o)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return sets[0], sets[1], nil
}

// readBoth reads the sides at the same time.
func (a *app) readBoth(paths []string, o formats.Options) (before, after *result.Set, err error) {
	if paths[0] == "-" && paths[1] == "-" {
		return nil, nil, errors.New("only one side can be standard input")
	}
	var files [2]*formats.File
	var sets [2]*result.Set
	var problems [2]error
	var reading sync.WaitGroup
	for i, path := range paths {
		reading.Go(func() {
			if files[i], problems[i] = a.load(path, o); problems[i] == nil {
				sets[i], problems[i] = files[i].Set()
			}
		})
	}
	reading.Wait()
	if err := cmp.Or(problems[:]...); err != nil {
		return nil, nil, err
	}
	a.warn(slices.Concat(files[0].Warnings, files[1].Warnings))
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

// load takes a class's folder, one CSV in it, or a file in any format.
func (a *app) load(path string, o formats.Options) (*formats.File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		set, err := baseline.Load(path)
		return formats.FromSet(set, path), err
	}
	if baseline.IsFamily(path) {
		set, err := baseline.LoadFamily(path)
		return formats.FromSet(set, path), err
	}
	return readFile(a, path, func(r io.Reader, name string) (*formats.File, error) { return formats.Read(r, name, o) })
}

// open is load, and logs the file's warnings.
func (a *app) open(path string, o formats.Options) (*formats.File, error) {
	file, err := a.load(path, o)
	if err == nil {
		a.warn(file.Warnings)
	}
	return file, err
}

func (a *app) read(path string, o formats.Options) (*result.Set, error) {
	file, err := a.open(path, o)
	if err != nil {
		return nil, err
	}
	return file.Set()
}

func (a *app) warn(warnings []string) {
	for _, warning := range warnings {
		a.log.Printf("warning: %s", warning)
	}
}

// selection applies --bench and --case.
func selection(s job.Settings) func(*result.Case) bool {
	return func(c *result.Case) bool {
		return s.Bench.Match(c.Name) && (len(s.Cases) == 0 || slices.Contains(s.Cases, c.Name))
	}
}
