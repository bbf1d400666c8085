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

// A Copy is another revision's files, in a folder outside the user's checkout.
type Copy struct {
	Root     string   // the top folder of the copy
	Checkout string   // the top folder of the user's working tree
	Below    string   // the working directory, relative to either top folder
	Absent   []string // submodules that were left out, since the working tree lacks them too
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

// BuildPrograms is like the function of that name, but builds the copy's source. It leaves
// out the packages that the revision does not have.
func (c Copy) BuildPrograms(ctx context.Context, patterns []string, folder string) ([]process.Program, error) {
	b := builder{workDir: filepath.Join(c.Root, c.Below), outputDir: folder, isOld: true}
	if err := os.MkdirAll(b.workDir, 0o777); err != nil {
		return nil, err
	}
	if err := c.redirectReplacements(ctx, b); err != nil {
		return nil, err
	}
	var present []string
	for _, pattern := range patterns {
		if b.mayMatch(ctx, pattern) {
			present = append(present, pattern)
		}
	}
	if len(patterns) > 0 && len(present) == 0 {
		return nil, errors.New("it has none of those packages")
	}
	if err := c.checkSources(ctx, b, present); err != nil {
		return nil, err
	}
	return b.buildPrograms(ctx, present)
}

// mayMatch reports false if a pattern surely names no package. If the go command fails, it
// reports true, and leaves it to the build to say why.
func (b builder) mayMatch(ctx context.Context, pattern string) bool {
	names, err := b.runGo(ctx, "list", "-e", "-f", "{{.Name}}", "--", pattern)
	return err != nil || strings.TrimSpace(string(names)) != ""
}

// hasModule reports whether the copy has a go.mod in a folder, which is relative to Root.
func (c Copy) hasModule(folder string) bool {
	if !filepath.IsLocal(folder) {
		return false
	}
	_, err := os.Stat(filepath.Join(c.Root, folder, "go.mod"))
	return err == nil
}

// redirectReplacements edits the copy's go.mod. A replace line there may name, by a relative
// path, a folder that is not part of the revision. That path leads nowhere from the copy, so it
// is changed to where it leads from the checkout.
func (c Copy) redirectReplacements(ctx context.Context, b builder) error {
	goMod, err := b.runGo(ctx, "env", "GOMOD")
	if err != nil {
		return err
	}
	moduleDir, err := filepath.Rel(c.Root, filepath.Dir(string(goMod)))
	if err != nil || !c.hasModule(moduleDir) {
		return errors.New("it has no go.mod in or above this folder")
	}
	if _, err := os.Stat(filepath.Join(c.Root, moduleDir, "vendor", "modules.txt")); err == nil {
		return nil // the build takes every other module from vendor
	}
	replacements, err := b.replacements(ctx)
	if err != nil {
		return err
	}
	for _, r := range replacements {
		isRelativeFolder := r.New.Version == "" && !filepath.IsAbs(r.New.Path)
		folder := filepath.Join(moduleDir, r.New.Path)
		if !isRelativeFolder || c.hasModule(folder) {
			continue
		}
		old := r.Old.Path
		if r.Old.Version != "" {
			old += "@" + r.Old.Version
		}
		if _, err := b.runGo(ctx, "mod", "edit", "-replace", old+"="+filepath.Join(c.Checkout, folder)); err != nil {
			return err
		}
	}
	return nil
}

// A replacement is a replace line of a go.mod.
type replacement struct {
	Old, New struct{ Path, Version string }
}

func (b builder) replacements(ctx context.Context) ([]replacement, error) {
	output, err := b.runGo(ctx, "mod", "edit", "-json")
	if err != nil {
		return nil, err
	}
	var goMod struct{ Replace []replacement }
	if err := json.Unmarshal(output, &goMod); err != nil {
		return nil, fmt.Errorf("read the output of go mod edit: %w", err)
	}
	return goMod.Replace, nil
}

// checkSources refuses a build that would mix today's code into the revision's.
func (c Copy) checkSources(ctx context.Context, b builder, patterns []string) error {
	if info, ok := debug.ReadBuildInfo(); ok && len(patterns) == 0 {
		patterns = []string{info.Path}
	}
	if err := c.checkWorkingTreeUnused(ctx, b, patterns); err != nil {
		return err
	}
	if c.Exact {
		return c.checkSelfContained(ctx, b, patterns)
	}
	return nil
}

// checkWorkingTreeUnused refuses a build that would take a module from the working tree,
// although the revision has that module.
func (c Copy) checkWorkingTreeUnused(ctx context.Context, b builder, patterns []string) error {
	folders, err := b.describeDependencies(ctx, "{{with .Module}}{{.Dir}}{{end}}", patterns)
	if err != nil {
		return err
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		folder, err := filepath.EvalSymlinks(folder)
		if err != nil {
			continue // it does not exist
		}
		relative, err := filepath.Rel(c.Checkout, folder)
		if err == nil && c.hasModule(relative) {
			return fmt.Errorf("it would take %s from the working tree; make the replace line in go.mod relative, or unset GOWORK", folder)
		}
	}
	return nil
}

// checkSelfContained refuses a build that would take a module without a version, other than
// the harness, from a folder outside the copy.
func (c Copy) checkSelfContained(ctx context.Context, b builder, patterns []string) error {
	const (
		isNotHarness  = `(ne .Path "` + harnessModule + `")`
		isUnversioned = "(or .Main (and .Replace (not .Replace.Version)))"
		template      = "{{with .Module}}{{if and " + isNotHarness + " " + isUnversioned + "}}{{.Dir}}{{end}}{{end}}"
	)
	folders, err := b.describeDependencies(ctx, template, patterns)
	if err != nil {
		return err
	}
	for _, folder := range folders {
		relative, _ := filepath.Rel(c.Root, folder) // empty after an error, and so not local
		if !filepath.IsLocal(relative) {
			return fmt.Errorf("it would take %s as it is today, since that is no part of the commit", folder)
		}
	}
	return nil
}

// describeDependencies applies a template of go list to every package that the patterns and
// their tests need. It returns the lines that are not empty.
func (b builder) describeDependencies(ctx context.Context, template string, patterns []string) ([]string, error) {
	list := []string{"list", "-e", "-deps", "-test", "-f", template, "--"}
	output, err := b.runGo(ctx, slices.Concat(list, patterns)...)
	if err != nil {
		return nil, err
	}
	var lines []string
	for line := range strings.Lines(string(output)) {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines, nil
}
