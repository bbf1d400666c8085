package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/sys/git"
)

// BuildPrograms is Build, or without patterns it compiles the running command.
func BuildPrograms(ctx context.Context, patterns []string, folder string) ([]process.Program, error) {
	return builder{from: ".", folder: folder}.programs(ctx, patterns)
}

// ErrForeignSuites means that the running command cannot be built from this module.
var ErrForeignSuites = errors.New("the built-in suites are not this module's")

// A Copy is another revision's files, outside their checkout.
type Copy struct {
	Root, Checkout string
	Below          string   // the working directory, as either sees it
	Absent         []string // submodules that the working tree does not have either
	// Exact refuses a build that takes any code but the harness from a folder outside
	// the revision. That code may have changed since.
	Exact bool
}

// Export copies a revision's files into a new folder.
func Export(ctx context.Context, revision git.Revision, folder string) (Copy, error) {
	below, err := revision.Within(".")
	if err != nil {
		return Copy{}, err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return Copy{}, err
	}
	folder, err = filepath.EvalSymlinks(folder) // as the go command spells it
	if err != nil {
		return Copy{}, err
	}
	c := Copy{Root: filepath.Join(folder, "tree"), Checkout: revision.Root, Below: below}
	c.Absent, err = revision.Export(ctx, ".", c.Root)
	return c, err
}

// BuildPrograms does the same in the copy, without the packages that it lacks.
func (c Copy) BuildPrograms(ctx context.Context, patterns []string, folder string) ([]process.Program, error) {
	b := builder{from: filepath.Join(c.Root, c.Below), folder: folder, isOld: true}
	if err := os.MkdirAll(b.from, 0o777); err != nil {
		return nil, err
	}
	if err := c.anchor(ctx, b); err != nil {
		return nil, err
	}
	var present []string
	for _, pattern := range patterns {
		if found, err := b.run(ctx, "list", "-e", "-f", "{{.Name}}", "--", pattern); err != nil || strings.TrimSpace(string(found)) != "" {
			present = append(present, pattern)
		}
	}
	if len(patterns) > 0 && len(present) == 0 {
		return nil, errors.New("it has none of those packages")
	}
	if err := c.checkSources(ctx, b, present); err != nil {
		return nil, err
	}
	return b.programs(ctx, present)
}

func (b builder) programs(ctx context.Context, patterns []string) ([]process.Program, error) {
	if len(patterns) > 0 {
		packages, err := b.tests(ctx, patterns)
		if err != nil {
			return nil, err
		}
		if len(packages.Programs) == 0 {
			return nil, ErrNoHarness
		}
		return packages.Programs, nil
	}
	if err := b.hasRunningCommand(ctx); err != nil {
		return nil, fmt.Errorf("%w; name the packages to compare, as in ./... or ./kernels", err)
	}
	info, _ := debug.ReadBuildInfo() // it has just been read
	flags, err := b.buildFlags(ctx, []string{info.Path})
	path := filepath.Join(b.folder, "command")
	if err == nil {
		_, err = b.run(ctx, slices.Concat([]string{"build", "-buildvcs=false", "-o", path}, flags, []string{info.Path})...)
	}
	return []process.Program{{Name: info.Path, Path: path}}, err
}

// CanBuildCommand returns an error unless the working directory's module has the source
// of the running command.
func CanBuildCommand(ctx context.Context) error {
	return builder{from: ".", folder: os.TempDir()}.hasRunningCommand(ctx)
}

func (b builder) hasRunningCommand(ctx context.Context) error {
	info, ok := debug.ReadBuildInfo()
	modules, err := b.run(ctx, "list", "-m")
	if err != nil {
		return err
	}
	if !ok || !slices.Contains(strings.Fields(string(modules)), info.Main.Path) || strings.HasSuffix(info.Path, ".test") {
		return ErrForeignSuites
	}
	return nil
}

func (c Copy) has(below string) bool {
	_, err := os.Stat(filepath.Join(c.Root, below, "go.mod"))
	return filepath.IsLocal(below) && err == nil
}

// anchor lets the copy's go.mod find the modules that it replaces by folders which
// are not part of the revision.
func (c Copy) anchor(ctx context.Context, b builder) error {
	file, err := b.run(ctx, "env", "GOMOD")
	if err != nil {
		return err
	}
	below, err := filepath.Rel(c.Root, filepath.Dir(string(file)))
	if err != nil || !c.has(below) {
		return errors.New("it has no go.mod in or above this folder")
	}
	if _, err := os.Stat(filepath.Join(c.Root, below, "vendor", "modules.txt")); err == nil {
		return nil
	}
	text, err := b.run(ctx, "mod", "edit", "-json")
	if err != nil {
		return err
	}
	type version struct{ Path, Version string }
	var mod struct{ Replace []struct{ Old, New version } }
	if err := json.Unmarshal(text, &mod); err != nil {
		return fmt.Errorf("read the output of go mod edit: %w", err)
	}
	for _, r := range mod.Replace {
		within := filepath.Join(below, r.New.Path)
		if r.New.Version != "" || filepath.IsAbs(r.New.Path) || c.has(within) {
			continue
		}
		old := strings.TrimSuffix(r.Old.Path+"@"+r.Old.Version, "@")
		if _, err := b.run(ctx, "mod", "edit", "-replace", old+"="+filepath.Join(c.Checkout, within)); err != nil {
			return err
		}
	}
	return nil
}

// checkSources refuses a build that would take from the working tree a module
// that the revision has.
func (c Copy) checkSources(ctx context.Context, b builder, patterns []string) error {
	if info, ok := debug.ReadBuildInfo(); ok && len(patterns) == 0 {
		patterns = []string{info.Path}
	}
	folders, err := b.run(ctx, append([]string{"list", "-e", "-deps", "-test", "-f", "{{with .Module}}{{.Dir}}{{end}}", "--"}, patterns...)...)
	for _, folder := range slices.Compact(slices.Sorted(strings.Lines(string(folders)))) {
		folder, absent := filepath.EvalSymlinks(strings.TrimSpace(folder))
		if below, outside := filepath.Rel(c.Checkout, folder); absent == nil && outside == nil && c.has(below) {
			return fmt.Errorf("it would take %s from the working tree; make the replace line in go.mod relative, or unset GOWORK", folder)
		}
	}
	if err != nil || !c.Exact {
		return err
	}
	return c.checkSelfContained(ctx, b, patterns)
}

func (c Copy) checkSelfContained(ctx context.Context, b builder, patterns []string) error {
	const unversioned = `{{with .Module}}{{if and (ne .Path "` + module + `") (or .Main (and .Replace (not .Replace.Version)))}}{{.Dir}}{{end}}{{end}}`
	folders, err := b.run(ctx, append([]string{"list", "-e", "-deps", "-test", "-f", unversioned, "--"}, patterns...)...)
	for line := range strings.Lines(string(folders)) {
		folder := strings.TrimSpace(line)
		if below, _ := filepath.Rel(c.Root, folder); folder != "" && !filepath.IsLocal(below) {
			return fmt.Errorf("it would take %s as it is today, since that is no part of the commit", folder)
		}
	}
	return err
}
