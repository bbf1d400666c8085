package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

// Packages are the Go packages that a command line names.
type Packages struct {
	Programs []process.Program
	paths    []string // the import paths of the packages
	roots    []string // the import paths that come before "/..." in wildcards
}

// Covers reports whether a package is among those named. A wildcard also covers a package
// that has been deleted, so that its cases count as missing.
func (p *Packages) Covers(pkg string) bool {
	if slices.Contains(p.paths, pkg) {
		return true
	}
	return slices.ContainsFunc(p.roots, func(root string) bool {
		return strings.HasPrefix(pkg+"/", root+"/")
	})
}

// A listedPackage is what go list says of a package.
type listedPackage struct {
	ImportPath string
	Dir        string
	ForTest    string   // set if this is a variant that is compiled for a test
	Match      []string // the patterns that name it
	Deps       []string
}

// isOptional reports whether only wildcards name the package. It then need not use the harness.
func (p listedPackage) isOptional() bool {
	for _, pattern := range p.Match {
		if !strings.Contains(pattern, "...") {
			return false
		}
	}
	return true
}

// buildTests compiles the test binary of each named package that imports the harness.
func (b builder) buildTests(ctx context.Context, patterns []string) (*Packages, error) {
	named, usesHarness, err := b.listPackages(ctx, patterns)
	if err != nil {
		return nil, err
	}
	flags, err := b.buildFlags(ctx, patterns)
	if err != nil {
		return nil, err
	}
	p := &Packages{}
	for i, pkg := range named {
		p.paths = append(p.paths, pkg.ImportPath)
		for _, pattern := range pkg.Match {
			if prefix, ok := strings.CutSuffix(pattern, "/..."); ok {
				p.roots = append(p.roots, wildcardRoot(b.workDir, prefix, pkg))
			}
		}
		if !usesHarness[pkg.ImportPath] {
			if pkg.isOptional() {
				continue
			}
			return nil, fmt.Errorf("package %s does not use the harness: its tests do not import %s", pkg.ImportPath, harnessPackage)
		}
		path := filepath.Join(b.outputDir, fmt.Sprintf("%d-%s.test", i, filepath.Base(pkg.Dir)))
		args := slices.Concat([]string{"test", "-c", "-vet=off", "-o", path}, flags, []string{pkg.ImportPath})
		if _, err := b.runGo(ctx, args...); err != nil {
			return nil, err
		}
		p.Programs = append(p.Programs, process.Program{
			Name:     pkg.ImportPath,
			Path:     path,
			Args:     []string{"-test.run=^$"}, // keeps a binary that is no worker from running its tests
			Dir:      pkg.Dir,
			Optional: pkg.isOptional(),
		})
	}
	return p, nil
}

// listPackages returns the packages that the patterns name. usesHarness says, by import path,
// whether a package's tests import the harness.
func (b builder) listPackages(ctx context.Context, patterns []string) (named []listedPackage, usesHarness map[string]bool, err error) {
	list := []string{"list", "-test", "-json=ImportPath,Dir,ForTest,Match,Deps"}
	output, err := b.runGo(ctx, slices.Concat(list, b.flags, []string{"--"}, patterns)...)
	if err != nil {
		return nil, nil, err
	}
	usesHarness = map[string]bool{}
	decoder := json.NewDecoder(bytes.NewReader(output))
	for decoder.More() {
		var pkg listedPackage
		if err := decoder.Decode(&pkg); err != nil {
			return nil, nil, fmt.Errorf("read the output of go list: %w", err)
		}
		if len(pkg.Match) > 0 && pkg.ForTest == "" {
			named = append(named, pkg)
		} else if tested, isTestBinary := strings.CutSuffix(pkg.ImportPath, ".test"); isTestBinary {
			usesHarness[tested] = slices.Contains(pkg.Deps, harnessPackage)
		}
	}
	return named, usesHarness, nil
}

// wildcardRoot returns the import path for what comes before "/..." in a pattern. That prefix
// may be a folder, and then its import path is worked out from a package that the pattern matched.
func wildcardRoot(workDir, prefix string, match listedPackage) string {
	if !strings.HasPrefix(prefix, ".") && !filepath.IsAbs(prefix) {
		return prefix
	}
	folder := prefix
	if !filepath.IsAbs(prefix) {
		folder, _ = filepath.Abs(filepath.Join(workDir, prefix))
	}
	below, ok := strings.CutPrefix(match.Dir, folder)
	if !ok {
		return match.ImportPath
	}
	return strings.TrimSuffix(match.ImportPath, filepath.ToSlash(below))
}
