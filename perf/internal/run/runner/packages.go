package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

const (
	module  = "github.com/kernelgate/kernelgate"
	harness = module + "/perf"
)

// Packages are the Go packages that a command line names.
type Packages struct {
	Programs []process.Program
	paths    []string
	roots    []string // of wildcards
}

// Covers reports whether a package is among those named. A wildcard also covers
// one that has been deleted, whose cases are then missing.
func (p *Packages) Covers(pkg string) bool {
	return slices.Contains(p.paths, pkg) || slices.ContainsFunc(p.roots, func(root string) bool {
		return strings.HasPrefix(pkg+"/", root+"/")
	})
}

type listed struct {
	ImportPath, Dir, ForTest string
	Match, Deps              []string
}

// Build compiles, into folder, the tests of the packages that import the harness.
func Build(ctx context.Context, patterns []string, folder string) (*Packages, error) {
	return builder{from: ".", folder: folder}.tests(ctx, patterns)
}

// A builder runs the go command in one folder, and builds into another.
type builder struct {
	from, folder string
	flags        []string // of go build
	isOld        bool     // it builds another revision, whose PTX is what ran then
}

func (b builder) tests(ctx context.Context, patterns []string) (*Packages, error) {
	output, err := b.run(ctx, slices.Concat([]string{"list", "-test", "-json=ImportPath,Dir,ForTest,Match,Deps"}, b.flags, []string{"--"}, patterns)...)
	if err != nil {
		return nil, err
	}
	var named []listed
	usesHarness := map[string]bool{}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var pkg listed
		if err := decoder.Decode(&pkg); err != nil {
			return nil, fmt.Errorf("read the output of go list: %w", err)
		}
		if len(pkg.Match) > 0 && pkg.ForTest == "" {
			named = append(named, pkg)
		} else if tested, ok := strings.CutSuffix(pkg.ImportPath, ".test"); ok {
			usesHarness[tested] = slices.Contains(pkg.Deps, harness)
		}
	}
	flags, err := b.buildFlags(ctx, patterns)
	if err != nil {
		return nil, err
	}
	p := &Packages{}
	for i, pkg := range named {
		p.paths = append(p.paths, pkg.ImportPath)
		optional := true
		for _, pattern := range pkg.Match {
			optional = optional && strings.Contains(pattern, "...")
			if prefix, ok := strings.CutSuffix(pattern, "/..."); ok {
				p.roots = append(p.roots, root(b.from, prefix, pkg))
			}
		}
		if !usesHarness[pkg.ImportPath] {
			if optional {
				continue
			}
			return nil, fmt.Errorf("package %s does not use the harness: its tests do not import %s", pkg.ImportPath, harness)
		}
		path := filepath.Join(b.folder, fmt.Sprintf("%d-%s.test", i, filepath.Base(pkg.Dir)))
		if _, err := b.run(ctx, slices.Concat([]string{"test", "-c", "-vet=off", "-o", path}, flags, []string{pkg.ImportPath})...); err != nil {
			return nil, err
		}
		// The flag keeps a binary that is no worker from running its tests.
		p.Programs = append(p.Programs, process.Program{Name: pkg.ImportPath, Path: path, Args: []string{"-test.run=^$"}, Dir: pkg.Dir, Optional: optional})
	}
	return p, nil
}

// root is the import path of a wildcard's prefix, which may be a folder.
func root(from, prefix string, match listed) string {
	if !strings.HasPrefix(prefix, ".") && !filepath.IsAbs(prefix) {
		return prefix
	}
	folder := prefix
	if !filepath.IsAbs(prefix) {
		folder, _ = filepath.Abs(filepath.Join(from, prefix))
	}
	below, ok := strings.CutPrefix(match.Dir, folder)
	if !ok {
		return match.ImportPath
	}
	return strings.TrimSuffix(match.ImportPath, filepath.ToSlash(below))
}

func (b builder) run(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = b.from
	cmd.Env = append(cmd.Environ(), "TMPDIR="+b.folder) // so that an interrupt leaves nothing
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
