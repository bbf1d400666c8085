package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/sys/builds"
	"github.com/kernelgate/kernelgate/perf/internal/sys/git"
)

// A workshop builds a job's programs as they were at other commits.
type workshop struct {
	job     *Job
	scratch string                 // empty until something is built
	copies  map[string]runner.Copy // by commit
	fresh   map[string]bool        // the paths of the builds that are not in the cache yet
}

// The command stands in a Recipe where a test binary's package does.
const command = "the command"

// sourceOf names what to build for a program: a package's tests, or the command.
func sourceOf(p process.Program) string {
	running, isTest := builds.Package()
	switch {
	case p.Path != "":
		return p.Name
	case isTest:
		return running
	}
	return command
}

var commitPattern = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// recipeOf says how to build again the program that made a recording. A baseline is a
// user's file, so its commit counts only as a hash, and never as a branch of that name.
func (w *workshop) recipeOf(ctx context.Context, recording result.Config, successor process.Program) (builds.Recipe, error) {
	commit := recording[result.Commit]
	switch {
	case strings.HasSuffix(commit, dirty):
		return builds.Recipe{}, fmt.Errorf("it was built from %s with uncommitted edits", strings.TrimSuffix(commit, dirty))
	case !commitPattern.MatchString(commit) || recording[result.FromCommit] != "":
		return builds.Recipe{}, errors.New("the baseline does not say which commit it was built from")
	}
	revision, err := git.Find(ctx, ".", commit)
	if err != nil || !strings.HasPrefix(revision.Commit, commit) {
		return builds.Recipe{}, fmt.Errorf("there is no checkout here with its commit %s, which a shallow clone has to fetch first", commit)
	}
	return builds.Recipe{
		Commit:    revision.Commit,
		Program:   sourceOf(successor),
		Toolchain: w.job.runner.Config()[result.Toolchain],
		Flags:     recording[result.BuildFlags],
	}, nil
}

// build returns the path of a program, which lasts until close.
func (w *workshop) build(ctx context.Context, r builds.Recipe) (string, error) {
	cache, err := builds.OpenCache()
	if err == nil {
		if path, err := cache.FindRebuilt(r); err == nil {
			return path, nil
		}
	}
	path, err := w.compile(ctx, r)
	if err != nil {
		return "", fmt.Errorf("commit %.12s does not build (%w)", r.Commit, err)
	}
	w.fresh[path] = true
	return path, nil
}

func (w *workshop) compile(ctx context.Context, r builds.Recipe) (string, error) {
	patterns := []string{r.Program}
	if r.Program == command {
		patterns = nil
		if err := runner.CanBuildCommand(ctx); err != nil {
			return "", err
		}
	}
	tree, err := w.copyOf(ctx, r.Commit)
	if err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp(w.scratch, "build")
	if err != nil {
		return "", err
	}
	w.job.Log.Printf("building %s at %.12s", r.Program, r.Commit)
	programs, err := tree.BuildPrograms(ctx, patterns, folder)
	if err != nil {
		return "", err
	}
	return programs[0].Path, nil
}

func (w *workshop) copyOf(ctx context.Context, commit string) (runner.Copy, error) {
	if tree, ok := w.copies[commit]; ok {
		return tree, nil
	}
	if w.scratch == "" {
		scratch, err := Scratch()
		if err != nil {
			return runner.Copy{}, err
		}
		w.scratch = scratch
		w.copies = map[string]runner.Copy{}
		w.fresh = map[string]bool{}
	}
	revision, err := git.Find(ctx, ".", commit)
	if err != nil {
		return runner.Copy{}, err
	}
	tree, err := runner.Export(ctx, revision, filepath.Join(w.scratch, commit))
	if err != nil {
		return tree, err
	}
	tree.Exact = true
	w.copies[commit] = tree
	return tree, nil
}

// keep puts a build that has proved sound into the cache. A run can do without that.
func (w *workshop) keep(r builds.Recipe, path string) {
	if !w.fresh[path] {
		return
	}
	delete(w.fresh, path)
	cache, err := builds.OpenCache()
	if err == nil {
		_, err = cache.KeepRebuilt(r, path)
	}
	if err != nil {
		w.job.Log.Printf("warning: the next check will have to build it again - %v", err)
	}
}

func (w *workshop) close() {
	if w.scratch != "" {
		_ = os.RemoveAll(w.scratch) // it is only temporary
	}
}

// Scratch makes a temporary folder, which the caller removes.
func Scratch() (string, error) {
	folder, err := filepath.Abs(os.TempDir()) // builds and workers run in other folders
	if err == nil {
		folder, err = os.MkdirTemp(folder, "kernelgate")
	}
	if err != nil {
		return "", fmt.Errorf("make a temporary folder: %w; set TMPDIR to a folder that takes one", err)
	}
	return folder, nil
}
