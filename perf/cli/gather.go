package cli

import (
	"bufio"
	"context"
	"io"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/tools/fleet"
)

// gather reads on every core, and holds only a few parts' text at a time.
func (a *app) gather(ctx context.Context, files []string, o formats.Options, selected func(*result.Case) bool) (*fleet.Fleet, []error) {
	defer spareCollection(800, 1<<30)() // nearly all that parsing allocates is soon garbage
	f := &fleet.Fleet{}
	problems := make([]error, len(files))
	var mutex sync.Mutex
	complain := func(file int, err error) {
		mutex.Lock()
		defer mutex.Unlock()
		if problems[file] == nil {
			problems[file] = err
		}
	}
	nodes := nodeNames(files)
	tasks := make(chan func())
	var readers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 8) {
		readers.Go(func() {
			for task := range tasks {
				task()
			}
		})
	}
	for i := 0; i < len(files) && ctx.Err() == nil; i++ {
		_, err := readFile(a, files[i], func(r io.Reader, name string) (any, error) {
			kind, r, err := recogniseResults(r, name)
			if err != nil || kind == "" {
				return nil, err
			}
			if kind != formats.Bench {
				o.Node = nodes[i]
				return nil, addImport(f, kind, r, name, o, selected)
			}
			return nil, result.Split(r, name, func(part result.Part) error {
				tasks <- func() {
					if set, err := part.Brief().Read(); err != nil {
						complain(i, err)
					} else {
						f.Add(name, part.Place, part.Config, set.Unsuffixed().Filter(selected))
					}
				}
				return ctx.Err()
			})
		})
		complain(i, err)
	}
	close(tasks)
	readers.Wait()
	return f, slices.DeleteFunc(problems, func(err error) bool { return err == nil })
}

// spareCollection collects garbage less often while there is room, until restore.
func spareCollection(percent int, room int64) (restore func()) {
	percent, room = debug.SetGCPercent(percent), debug.SetMemoryLimit(room)
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(room)
	}
}

// recogniseResults returns no kind for the samples that watch writes beside a summary.
func recogniseResults(r io.Reader, name string) (formats.Kind, io.Reader, error) {
	const samples = "time,node,gpu,uuid,gpu_util_pct,"
	buffered := bufio.NewReader(r)
	if start, _ := buffered.Peek(len(samples)); string(start) == samples { // an error comes again
		return "", nil, nil
	}
	return formats.Recognise(buffered, name)
}

// nodeNames stand in for those that logs of nvidia-smi lack: the files' own, else
// their folders', else their paths, whichever tells them all apart.
func nodeNames(files []string) []string {
	stem := func(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
	folder := func(path string) string { return filepath.Base(filepath.Dir(path)) }
	uses := map[[2]string]int{}
	for _, path := range files {
		uses[[2]string{"", filepath.Base(path)}]++
		uses[[2]string{folder(path), filepath.Base(path)}]++
	}
	names := slices.Clone(files)
	for i, path := range files {
		if uses[[2]string{"", filepath.Base(path)}] == 1 {
			names[i] = stem(path)
		} else if uses[[2]string{folder(path), filepath.Base(path)}] == 1 {
			names[i] = folder(path)
		}
	}
	return names
}

func addImport(f *fleet.Fleet, kind formats.Kind, r io.Reader, name string, o formats.Options, selected func(*result.Case) bool) error {
	file, err := formats.ReadAs(kind, r, name, o)
	if err != nil {
		return err
	}
	if f.AddNotes(file.Warnings...); file.Summaries != nil {
		f.AddSummaries(file.Summaries)
		return nil
	}
	parts, err := file.Parts()
	for _, p := range parts {
		f.Add(name, p.Place, p.Config, p.Unsuffixed().Filter(selected))
	}
	return err
}
