package job

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/sys/builds"
	"github.com/kernelgate/kernelgate/perf/internal/sys/git"
)

// A rebuilder builds a job's programs as they were at other commits.
type rebuilder struct {
	job     *Job
	scratch Scratch
	copies  map[string]runner.Copy // of the source tree, by commit
	fresh   map[string]bool        // the paths of the builds that are not in the cache yet
}

func newRebuilder(j *Job) *rebuilder {
	return &rebuilder{job: j, copies: map[string]runner.Copy{}, fresh: map[string]bool{}}
}

// command is the Program in a recipe for the kernelgate command. In a recipe for a test
// binary, that field is the package.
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

// recipeOf says how to build again the program that made a recording. The successor is the
// program that has its cases now. Anyone can edit a baseline, so its commit counts only as a
// hash, and never as a branch of that name.
func (b *rebuilder) recipeOf(ctx context.Context, recording result.Config, successor process.Program) (builds.Recipe, error) {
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
		Toolchain: b.job.runner.Config()[result.Toolchain],
		Flags:     recording[result.BuildFlags],
	}, nil
}

// build returns the path of a program, from the cache or newly built. It lasts until close.
func (b *rebuilder) build(ctx context.Context, r builds.Recipe) (string, error) {
	cache, err := builds.OpenCache()
	if err == nil {
		if path, err := cache.FindRebuilt(r); err == nil {
			return path, nil
		}
	}
	path, err := b.compile(ctx, r)
	if err != nil {
		return "", fmt.Errorf("commit %.12s does not build (%w)", r.Commit, err)
	}
	b.fresh[path] = true
	return path, nil
}

func (b *rebuilder) compile(ctx context.Context, r builds.Recipe) (string, error) {
	patterns := []string{r.Program}
	if r.Program == command {
		patterns = nil
		if err := runner.CanBuildCommand(ctx); err != nil {
			return "", err
		}
	}
	tree, err := b.copyOf(ctx, r.Commit)
	if err != nil {
		return "", err
	}
	folder, err := b.scratch.NewFolder()
	if err != nil {
		return "", err
	}
	b.job.Log.Printf("building %s at %.12s", r.Program, r.Commit)
	programs, err := tree.BuildPrograms(ctx, patterns, folder)
	if err != nil {
		return "", err
	}
	return programs[0].Path, nil
}

// copyOf returns the source tree of a commit, which it exports only once.
func (b *rebuilder) copyOf(ctx context.Context, commit string) (runner.Copy, error) {
	if tree, ok := b.copies[commit]; ok {
		return tree, nil
	}
	scratch, err := b.scratch.NewFolder()
	if err != nil {
		return runner.Copy{}, err
	}
	revision, err := git.Find(ctx, ".", commit)
	if err != nil {
		return runner.Copy{}, err
	}
	tree, err := runner.Export(ctx, revision, filepath.Join(scratch, commit))
	if err != nil {
		return tree, err
	}
	tree.Exact = true
	b.copies[commit] = tree
	return tree, nil
}

// keep puts a build into the cache, once it has been seen to work. A failure is only a warning.
func (b *rebuilder) keep(r builds.Recipe, path string) {
	if !b.fresh[path] {
		return
	}
	delete(b.fresh, path)
	cache, err := builds.OpenCache()
	if err == nil {
		_, err = cache.KeepRebuilt(r, path)
	}
	if err != nil {
		b.job.Log.Printf("warning: the next check will have to build it again - %v", err)
	}
}

func (b *rebuilder) close() {
	_ = b.scratch.Remove() // it is only temporary
}
