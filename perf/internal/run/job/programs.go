package job

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/run/external"
	"github.com/kernelgate/kernelgate/perf/internal/run/launcher"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
)

// A Subject is what a command line says to measure: Go packages, a command, or with neither the
// cases of the running program.
type Subject struct {
	Packages []string
	Command  []string
	Results  string // the file that Command writes its results to
	Name     string // of Command
}

// IsBuiltIn reports whether the subject is the running program.
func (s Subject) IsBuiltIn() bool { return len(s.Packages)+len(s.Command) == 0 }

// Check finds mistakes before anything is built or run.
func (s Subject) Check() error {
	switch {
	case len(s.Packages) > 0 && len(s.Command) > 0:
		return fmt.Errorf("name either packages or a command; %s comes before the --", s.Packages[0])
	case len(s.Command) == 0 && s.Results+s.Name != "":
		return errors.New("--results and --name describe a command; put it last, after --")
	}
	if err := external.CheckName(s.Name); err != nil {
		return fmt.Errorf("--name is %q: %w", s.Name, err)
	}
	return nil
}

// Program returns the subject's command, to be run in a folder. That is empty for the working directory.
func (s Subject) Program(folder string) (process.Program, error) {
	p := process.Program{
		Kind:     process.Command,
		Name:     s.Command[0],
		Path:     s.Command[0],
		Args:     s.Command[1:],
		Dir:      folder,
		Results:  s.Results,
		CaseName: s.Name,
	}
	file := p.Path
	if strings.Contains(file, "/") {
		file = external.FileOf(p)
	}
	_, err := exec.LookPath(file)
	if err != nil {
		return p, fmt.Errorf("cannot run %s: %w", p.Path, errors.Unwrap(err))
	}
	return p, nil
}

// ChoosePrograms finds the programs of a subject, and builds them if they are Go packages. It
// also starts the Labels.
func (o *Options) ChoosePrograms(ctx context.Context, s Subject) error {
	if s.IsBuiltIn() {
		o.Labels = result.Config{result.Commit: CommitOfCommand(ctx, o.Baselines)}
		return runner.CheckCommand(ctx)
	}
	if launcher.Hosts() != nil {
		return errors.New("the ranks of a launcher run only their own program's cases; " +
			"launch the package's test binary, or a command that gives its families to cli.Main; " +
			"to gate another command, put the launcher after --")
	}
	o.Labels = result.Config{result.Commit: Commit(ctx, o.Baselines)}
	if len(s.Command) == 0 {
		return o.buildPackages(ctx, s.Packages)
	}
	p, err := s.Program("")
	o.Programs = []process.Program{p}
	return err
}

func (o *Options) buildPackages(ctx context.Context, patterns []string) error {
	if _, err := exec.LookPath(patterns[0]); err == nil && strings.Contains(patterns[0], "/") {
		return fmt.Errorf("%s is a program, and no Go package; to gate it, put -- before it", patterns[0])
	}
	folder, err := o.Scratch.NewFolder()
	if err != nil {
		return err
	}
	o.Log.Printf("building %s", strings.Join(patterns, " "))
	packages, err := runner.Build(ctx, patterns, folder)
	if err != nil && !strings.Contains(patterns[0], ".") {
		return fmt.Errorf("%w\narguments are Go packages; to choose cases, use --bench %s; a command goes after --", err, patterns[0])
	}
	if err != nil {
		return err
	}
	if len(packages.Programs) == 0 {
		return runner.ErrNoBenchmarks
	}
	o.Programs = packages.Programs
	o.Scope = func(id result.ID) bool { return packages.Covers(id.Pkg) }
	return o.PreferCPUFor(ctx, patterns, o.Programs)
}

// PreferCPUFor has the backend auto mean the CPU for packages that cannot use a GPU. Otherwise a
// GPU in the machine would hold their times to its margin, and take the blame for their noise.
func (o *Options) PreferCPUFor(ctx context.Context, patterns []string, programs []process.Program) error {
	mayUseHarness := slices.ContainsFunc(programs, func(p process.Program) bool { return p.Kind != process.GoBenchmarks })
	if o.Target.Backend != protocol.Auto || o.Target.Device != "" || mayUseHarness {
		return nil
	}
	mayUseGPU, err := runner.MayUseGPU(ctx, patterns)
	if err == nil && !mayUseGPU {
		o.Target.Backend = backend.CPU.Name
	}
	return err
}
