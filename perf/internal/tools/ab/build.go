package ab

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/run/progress"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/sys/builds"
	"github.com/kernelgate/kernelgate/perf/internal/sys/git"
	"github.com/kernelgate/kernelgate/perf/internal/text/envvar"
)

// builtSides are the two sides, ready to be opened.
type builtSides struct {
	options [2]job.Options
	names   [2]string // for the report
	notes   []string  // likewise
}

// A source is the programs of one side, and where they came from.
type source struct {
	programs []process.Program
	name     string // may be empty
	commit   string
	notes    []string
}

// build builds what has to be built. Each side's options start as a copy of o.
func (c Comparison) build(ctx context.Context, o job.Options) (builtSides, error) {
	var built builtSides
	scratch, err := o.Scratch.NewFolder()
	if err != nil {
		return built, err
	}
	var workingTree []process.Program
	if len(c.Command) == 0 && (len(c.Packages) > 0 || c.Base != "") {
		o.Log.Printf("building %s", cmp.Or(strings.Join(c.Packages, " "), "the working tree"))
		workingTree, err = runner.BuildPrograms(ctx, c.Packages, scratch)
		if err != nil {
			return built, err
		}
		if err := o.PreferCPUFor(ctx, c.Packages, workingTree); err != nil {
			return built, err
		}
	}
	for i, side := range c.Sides {
		var s source
		switch {
		case len(c.Command) > 0 && c.Base != "" && i == 0:
			s, err = c.commandAtBase(ctx, filepath.Join(scratch, "old"), o.Log)
		case len(c.Command) > 0:
			s, err = c.commandHere(ctx, side, o)
		case side.Binary != "":
			s, err = fromBinary(side.Binary)
		case c.Base != "" && i == 0:
			s, err = c.fromBase(ctx, filepath.Join(scratch, "old"), o.Log)
		case workingTree != nil:
			s = c.fromWorkingTree(ctx, workingTree, o.Baselines)
		default:
			s, err = fromRunningProgram(ctx, o.Baselines)
		}
		if err == nil {
			built.options[i], err = side.options(o, s)
		}
		if err != nil {
			return built, fmt.Errorf("the %s side: %w", runner.SideNames[i], err)
		}
		built.names[i] = side.describe(s)
		built.notes = append(built.notes, s.notes...)
	}
	return built, nil
}

// options returns o with the side's programs and variables.
func (side Side) options(o job.Options, s source) (job.Options, error) {
	o.Programs = slices.Clone(s.programs) // both sides may have the same ones
	for i := range o.Programs {
		o.Programs[i].Env = side.Env
	}
	o.Labels = result.Config{result.Commit: s.commit}
	err := o.SetForSide(side.Env)
	return o, err
}

// describe names the side in a report.
func (side Side) describe(s source) string {
	name := s.name
	for _, variable := range side.Env {
		name += " " + envvar.Show(variable)
	}
	return cmp.Or(strings.TrimSpace(name), "no variables")
}

// fromBinary finds a binary before the measuring starts.
func fromBinary(path string) (source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return source{}, err
	}
	if !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return source{}, fmt.Errorf("%s is not a program; build one with go build, or go test -c", path)
	}
	absolute, err := filepath.Abs(path) // so that $PATH is not searched
	if err != nil {
		return source{}, err
	}
	program := process.Program{Name: path, Path: absolute, Args: []string{"-test.run=^$"}}
	switch pkg, isTest := builds.PackageOf(absolute); {
	case isTest:
		program.Kind = process.TestBinary
	case pkg == "":
		return source{}, fmt.Errorf("%s is no Go program; to compare two commands, give one after --, and the other's program with --old", path)
	}
	return source{programs: []process.Program{program}, name: path, commit: builds.RevisionOf(path)}, nil
}

// fromBase copies the base revision's files into a folder, and builds there.
func (c Comparison) fromBase(ctx context.Context, folder string, log *progress.Log) (source, error) {
	revision, err := git.Find(ctx, ".", c.Base)
	if err != nil {
		return source{}, err
	}
	log.Printf("building %s", revision)
	s := source{name: revision.String(), commit: revision.Commit[:12]}
	tree, err := runner.Export(ctx, revision, folder)
	if err == nil {
		s.programs, err = tree.BuildPrograms(ctx, c.Packages, folder)
	}
	if err != nil {
		return source{}, fmt.Errorf("build %s: %w", revision, err)
	}
	s.notes = submoduleNotes(tree)
	return s, nil
}

func submoduleNotes(tree runner.Copy) (notes []string) {
	for _, path := range tree.Absent {
		notes = append(notes, "the old side was built without its submodule "+path+", which the working tree does not have")
	}
	return notes
}

func (c Comparison) fromWorkingTree(ctx context.Context, programs []process.Program, baselines string) source {
	s := source{programs: programs, commit: job.Commit(ctx, baselines)}
	if c.Base != "" {
		s.name = "working tree"
	}
	return s
}

func fromRunningProgram(ctx context.Context, baselines string) (source, error) {
	s := source{programs: []process.Program{{}}, commit: job.CommitOfCommand(ctx, baselines)}
	return s, runner.CheckCommand(ctx)
}
