package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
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

	TestGoFiles, XTestGoFiles []string
}

var benchmarkFunction = regexp.MustCompile(`(?m)^func Benchmark`)

// hasBenchmarks spares a build of the packages that have only tests.
func (p listedPackage) hasBenchmarks() bool {
	return slices.ContainsFunc(slices.Concat(p.TestGoFiles, p.XTestGoFiles), func(name string) bool {
		source, err := os.ReadFile(filepath.Join(p.Dir, name))
		return err != nil || benchmarkFunction.Match(source) // the build reports the error
	})
}

// isNamedAlone reports whether a pattern without a wildcard names the package.
func (p listedPackage) isNamedAlone() bool {
	return slices.ContainsFunc(p.Match, func(pattern string) bool { return !strings.Contains(pattern, "...") })
}

// buildTests compiles the test binary of each named package that has benchmarks, or imports the harness.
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
		kind := process.GoBenchmarks
		switch {
		case usesHarness[pkg.ImportPath]:
			kind = process.TestBinary
		case pkg.hasBenchmarks():
		case pkg.isNamedAlone():
			return nil, fmt.Errorf("package %s has no Benchmark function", pkg.ImportPath)
		default:
			continue
		}
		path := filepath.Join(b.outputDir, fmt.Sprintf("%d-%s.test", i, filepath.Base(pkg.Dir)))
		args := slices.Concat([]string{"test", "-c", "-vet=off", "-o", path}, flags, []string{pkg.ImportPath})
		if _, err := b.runGo(ctx, args...); err != nil {
			return nil, err
		}
		p.Programs = append(p.Programs, process.Program{
			Name: pkg.ImportPath,
			Path: path,
			Args: []string{"-test.run=^$"}, // keeps a binary that is no worker from running its tests
			Dir:  pkg.Dir,
			Kind: kind,
		})
	}
	return p, nil
}

// MayUseGPU reports whether any of the packages, their tests or what they import has C code. A
// Go program without any is taken to have no way to a GPU.
func MayUseGPU(ctx context.Context, patterns []string) (bool, error) {
	b := builder{workDir: ".", outputDir: os.TempDir()}
	const template = `{{if not .Standard}}{{if or .CgoFiles (eq .Name "purego")}}{{.ImportPath}}{{end}}{{end}}`
	withC, err := b.describeDependencies(ctx, template, patterns)
	return len(withC) > 0, err
}

// listPackages returns the packages that the patterns name. usesHarness says, by import path,
// whether a package's tests import the harness.
func (b builder) listPackages(ctx context.Context, patterns []string) (named []listedPackage, usesHarness map[string]bool, err error) {
	list := []string{"list", "-test", "-json=ImportPath,Dir,ForTest,Match,Deps,TestGoFiles,XTestGoFiles"}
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
