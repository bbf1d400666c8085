package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

const (
	harnessModule  = "github.com/kernelgate/kernelgate"
	harnessPackage = harnessModule + "/perf"
)

// ErrForeignSuites means that the running command cannot be built from this module.
var ErrForeignSuites = errors.New("the built-in suites are not this module's")

// Build compiles, into folder, the tests of the packages that have benchmarks.
func Build(ctx context.Context, patterns []string, folder string) (*Packages, error) {
	b := builder{workDir: ".", outputDir: folder}
	return b.buildTests(ctx, patterns)
}

// BuildPrograms is like Build, but returns ErrNoBenchmarks if that gives no program. Without
// patterns it compiles the running command instead.
func BuildPrograms(ctx context.Context, patterns []string, folder string) ([]process.Program, error) {
	b := builder{workDir: ".", outputDir: folder}
	return b.buildPrograms(ctx, patterns)
}

// CanBuildCommand returns an error unless the working directory's module has the source
// of the running command.
func CanBuildCommand(ctx context.Context) error {
	b := builder{workDir: ".", outputDir: os.TempDir()}
	_, err := b.runningCommand(ctx)
	return err
}

// A builder compiles programs with the go command.
type builder struct {
	workDir   string   // where the go command runs
	outputDir string   // where the programs and temporary files go
	flags     []string // of go build
	// isOld says that the source is another revision's. Its PTX is what ran then, so it is
	// not checked for being stale.
	isOld bool
}

func (b builder) buildPrograms(ctx context.Context, patterns []string) ([]process.Program, error) {
	if len(patterns) == 0 {
		return b.buildCommand(ctx)
	}
	packages, err := b.buildTests(ctx, patterns)
	if err != nil {
		return nil, err
	}
	if len(packages.Programs) == 0 {
		return nil, ErrNoBenchmarks
	}
	return packages.Programs, nil
}

// buildCommand compiles the main package of the running command.
func (b builder) buildCommand(ctx context.Context) ([]process.Program, error) {
	importPath, err := b.runningCommand(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w; name the packages to compare, as in ./... or ./kernels", err)
	}
	flags, err := b.buildFlags(ctx, []string{importPath})
	if err != nil {
		return nil, err
	}
	path := filepath.Join(b.outputDir, "command")
	args := slices.Concat([]string{"build", "-buildvcs=false", "-o", path}, flags, []string{importPath})
	if _, err := b.runGo(ctx, args...); err != nil {
		return nil, err
	}
	return []process.Program{{Name: importPath, Path: path}}, nil
}

// runningCommand returns the import path of the running command's main package. It returns
// ErrForeignSuites unless that package belongs to a module in workDir.
func (b builder) runningCommand(ctx context.Context) (importPath string, err error) {
	output, err := b.runGo(ctx, "list", "-m")
	if err != nil {
		return "", err
	}
	modules := strings.Fields(string(output))
	info, ok := debug.ReadBuildInfo()
	if !ok || !slices.Contains(modules, info.Main.Path) || strings.HasSuffix(info.Path, ".test") {
		return "", ErrForeignSuites
	}
	return info.Path, nil
}

// runGo runs the go command, and returns its standard output.
func (b builder) runGo(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = b.workDir
	cmd.Env = append(cmd.Environ(), "TMPDIR="+b.outputDir) // so that an interrupt leaves nothing elsewhere
	output, err := cmd.Output()
	var exit *exec.ExitError
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.As(err, &exit):
		return nil, fmt.Errorf("go %s: %s", args[0], bytes.TrimSpace(append(output, exit.Stderr...)))
	case err != nil:
		return nil, fmt.Errorf("building needs the go command: %w", err)
	}
	return output, nil
}
