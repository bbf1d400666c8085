package ab

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/run/progress"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/sys/git"
)

// commandHere is a side that runs the command in the working directory. The side's own binary,
// if it has one, takes the place of the command's first word.
func (c Comparison) commandHere(ctx context.Context, side Side, o job.Options) (source, error) {
	s := source{name: side.Binary, commit: job.Commit(ctx, o.Baselines)}
	if c.Base != "" {
		s.name = "working tree"
	}
	subject := c.Subject
	if side.Binary != "" {
		path, err := filepath.Abs(side.Binary) // so that $PATH is not searched
		if err != nil {
			return s, err
		}
		subject.Command = slices.Concat([]string{path}, c.Command[1:])
		s.commit = ""
	}
	if err := c.runBuild(ctx, "", o.Log); err != nil {
		return s, err
	}
	program, err := subject.Program("")
	program.Name = c.Command[0] // so that the sides' command lines are alike
	s.programs = []process.Program{program}
	return s, err
}

// commandAtBase is a side that runs the command in a copy of the base revision's files.
func (c Comparison) commandAtBase(ctx context.Context, folder string, log *progress.Log) (source, error) {
	revision, err := git.Find(ctx, ".", c.Base)
	if err != nil {
		return source{}, err
	}
	for _, word := range c.Command {
		if strings.Contains(word, revision.Root+"/") {
			return source{}, fmt.Errorf("the command names files in %s by absolute path, so both sides would run the working tree's; "+
				"make those paths relative", revision.Root)
		}
	}
	tree, err := runner.Export(ctx, revision, folder)
	if err != nil {
		return source{}, err
	}
	workDir := filepath.Join(tree.Root, tree.Below)
	if err := os.MkdirAll(workDir, 0o777); err != nil {
		return source{}, err
	}
	if err := c.runBuild(ctx, workDir, log); err != nil {
		return source{}, err
	}
	program, err := c.Program(workDir)
	if err != nil {
		return source{}, fmt.Errorf("%s does not have %s; give the command that makes it with --build", revision, c.Command[0])
	}
	return source{programs: []process.Program{program}, name: revision.String(), commit: revision.Commit[:12], notes: submoduleNotes(tree)}, nil
}

// runBuild runs the shell command of --build in a folder, if there is such a command.
func (c Comparison) runBuild(ctx context.Context, folder string, log *progress.Log) error {
	if c.Build == "" {
		return nil
	}
	if folder == "" {
		log.Printf("building the working tree")
	} else {
		log.Printf("building %s", c.Base)
	}
	var output strings.Builder
	exit, err := process.RunOnce(ctx, process.Program{Path: "sh", Args: []string{"-c", c.Build}, Dir: folder}, &output, &output)
	if err == nil && exit.Status != nil {
		return fmt.Errorf("--build: %w\n%s", exit.Status, strings.TrimSpace(output.String()))
	}
	return err
}
