package input

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// Pair reads the old and the new side of a comparison. Where a path is a folder of several
// classes it takes the named class, else the class of the other side.
func (in Reader) Pair(oldPath, newPath, class string) (before, after *result.Set, err error) {
	switch {
	case len(baseline.Classes(oldPath)) > 0:
		after, before, err = in.oneAfterAnother(newPath, oldPath, class)
		return before, after, err
	case len(baseline.Classes(newPath)) > 0:
		return in.oneAfterAnother(oldPath, newPath, class)
	}
	return in.bothAtOnce(oldPath, newPath)
}

// oneAfterAnother lets the first side choose the class of the second.
func (in Reader) oneAfterAnother(firstPath, secondPath, class string) (first, second *result.Set, err error) {
	first, err = in.Class(firstPath, class, nil)
	if err != nil {
		return nil, nil, err
	}
	second, err = in.Class(secondPath, class, first)
	if err != nil {
		return nil, nil, err
	}
	return first, second, nil
}

// bothAtOnce reads two files on two cores.
func (in Reader) bothAtOnce(oldPath, newPath string) (before, after *result.Set, err error) {
	if oldPath == "-" && newPath == "-" {
		return nil, nil, errors.New("only one side can be standard input")
	}
	var files [2]*formats.File
	var sets [2]*result.Set
	var problems [2]error
	var reading sync.WaitGroup
	for i, path := range []string{oldPath, newPath} {
		reading.Go(func() {
			files[i], problems[i] = in.load(path)
			if problems[i] == nil {
				sets[i], problems[i] = files[i].Set()
			}
		})
	}
	reading.Wait()
	for _, err := range problems {
		if err != nil {
			return nil, nil, err
		}
	}
	in.Warn(files[0].Warnings)
	in.Warn(files[1].Warnings)
	return sets[0], sets[1], nil
}

// Class is Set for a path that may also be a folder of classes. Of those it reads the named
// class, else the only one, else the class of other. Both named and other are optional.
func (in Reader) Class(path, named string, other *result.Set) (*result.Set, error) {
	classes := baseline.Classes(path)
	if len(classes) == 0 {
		return in.Set(path)
	}
	wanted := classes
	if named != "" {
		wanted = []string{named}
	} else if len(classes) > 1 && other != nil {
		wanted = other.Settings(result.Class)
	}
	if len(wanted) != 1 || !slices.Contains(classes, wanted[0]) {
		return nil, fmt.Errorf("%s holds the classes %s; name one of their folders", path, strings.Join(classes, ", "))
	}
	return in.Set(filepath.Join(path, wanted[0]))
}
