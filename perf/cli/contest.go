package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/sys/builds"
	"github.com/kernelgate/kernelgate/perf/internal/sys/git"
	"github.com/kernelgate/kernelgate/perf/internal/text/envvar"
)

// A contest is what ab's command line says of its two sides.
type contest struct {
	base     string
	packages []string
	sides    [2]struct {
		binary string
		env    []string
	}
	notes []string // from building them
}

func (c contest) check() error {
	before, after := c.sides[0], c.sides[1]
	switch {
	case c.base+before.binary+after.binary == "" && len(before.env)+len(after.env) == 0:
		return errors.New("say what to compare: --base REF, --old and --new, or --old-env and --new-env; calibrate compares this program with itself")
	case len(c.packages) > 0 && before.binary != "" && after.binary != "":
		return errors.New("--old and --new are built already, so there are no packages to name")
	case c.base != "" && slices.ContainsFunc(c.packages, filepath.IsAbs):
		return errors.New("with --base, name packages by import path or by relative folder: an absolute one is the working tree's on both sides")
	}
	// A side would quietly load the system's library instead.
	for _, folder := range slices.Concat(libraryPaths(before.env), libraryPaths(after.env)) {
		if _, err := os.Stat(folder); err != nil && folder != "" {
			return fmt.Errorf("a side's folder of libraries: %w", err)
		}
	}
	return nil
}

// prepareSides builds into scratch what has to be built. It returns the options for
// each side, and its name for the report.
func (a *app) prepareSides(ctx context.Context, c *contest, settings job.Settings, scratch string) (options [2]job.Options, names [2]string, err error) {
	var here []process.Program // as this command line would choose them without sides
	if len(c.packages) > 0 || c.base != "" {
		a.log.Printf("building %s", cmp.Or(strings.Join(c.packages, " "), "the working tree"))
		if here, err = runner.BuildPrograms(ctx, c.packages, scratch); err != nil {
			return options, names, err
		}
	}
	for i, side := range c.sides {
		o := job.Options{Settings: settings, Log: a.log, Echo: true, Programs: slices.Clone(here)}
		names[i] = side.binary
		commit := job.Commit(ctx, settings.Baselines)
		switch {
		case side.binary != "":
			commit = builds.RevisionOf(side.binary)
			o.Programs = []process.Program{{Name: side.binary, Args: []string{"-test.run=^$"}}}
			o.Programs[0].Path, err = executable(side.binary)
		case c.base != "" && i == 0:
			var revision git.Revision
			o.Programs, revision, err = a.buildRevision(ctx, c, scratch)
			if err == nil {
				names[i] = revision.String()
				commit = revision.Commit[:12]
			}
		case c.base != "":
			names[i] = "working tree"
		case here == nil:
			o.Programs = []process.Program{{}}
			commit = job.CommitOfCommand(ctx, settings.Baselines)
			err = runner.CheckCommand(ctx)
		}
		for p := range o.Programs {
			o.Programs[p].Env = side.env
		}
		if err = cmp.Or(err, o.SetForSide(side.env)); err != nil {
			return options, names, fmt.Errorf("the %s side: %w", runner.SideNames[i], err)
		}
		o.Labels = result.Config{result.Commit: commit}
		options[i] = o
		for _, variable := range side.env {
			names[i] += " " + envvar.Show(variable)
		}
		names[i] = cmp.Or(strings.TrimSpace(names[i]), "no variables")
	}
	return options, names, nil
}

// buildRevision builds in a copy of the revision's files.
func (a *app) buildRevision(ctx context.Context, c *contest, scratch string) (programs []process.Program, revision git.Revision, err error) {
	revision, err = git.Find(ctx, ".", c.base)
	if err != nil {
		return nil, revision, err
	}
	a.log.Printf("building %s", revision)
	folder := filepath.Join(scratch, "old")
	tree, err := runner.Export(ctx, revision, folder)
	for _, path := range tree.Absent {
		c.notes = append(c.notes, "the old side was built without its submodule "+path+", which the working tree does not have")
	}
	if err == nil {
		programs, err = tree.BuildPrograms(ctx, c.packages, folder)
	}
	if err != nil {
		err = fmt.Errorf("build %s: %w", revision, err)
	}
	return programs, revision, err
}

// libraryPaths are the folders that a side's variables search for libraries.
func libraryPaths(env []string) (folders []string) {
	for _, v := range env {
		if name, value, _ := strings.Cut(v, "="); name == "KERNELGATE_LIBRARY_PATH" || name == "LD_LIBRARY_PATH" {
			folders = append(folders, filepath.SplitList(value)...)
		}
	}
	return folders
}

// doubts says if the run compared a thing with itself.
func (c contest) doubts(old, j *job.Job) []string {
	was, is := old.Runner().Config(), j.Runner().Config()
	switch {
	case len(j.Programs) == 1 && was[result.Binary] == is[result.Binary] && slices.Equal(c.sides[0].env, c.sides[1].env):
		return []string{"both sides are the same program in the same environment"}
	case maps.Equal(was, is) && !slices.Equal(libraryPaths(c.sides[0].env), libraryPaths(c.sides[1].env)):
		return []string{"the sides search other folders, yet loaded the same libraries, as far as the cases name theirs"}
	}
	return nil
}

// attribute blames neither the code nor the machine where the sides differ in both.
func (c contest) attribute(verdict *gate.Report) {
	for i := range verdict.Cases {
		if verdict.Cases[i].Culprit == gate.Code && !slices.Equal(c.sides[0].env, c.sides[1].env) {
			verdict.Cases[i].Culprit = gate.Unknown
		}
	}
}

// executable finds a binary before the measuring, and keeps the shell's search path out of it.
func executable(path string) (string, error) {
	if info, err := os.Stat(path); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return "", fmt.Errorf("%s is not a program; build one with go build, or go test -c", path)
	}
	return filepath.Abs(path)
}
