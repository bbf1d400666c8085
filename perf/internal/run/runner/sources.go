package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/run/sources"
	"github.com/kernelgate/kernelgate/perf/internal/sys/builds"
)

// sources lists the packages that the patterns need, and that the user can edit.
func (b builder) sources(ctx context.Context, patterns []string) ([]sources.Package, error) {
	output, err := b.run(ctx, slices.Concat(sources.ListArguments, b.flags, []string{"--"}, patterns)...)
	if err != nil {
		return nil, err
	}
	packages, err := sources.Parse(output)
	if err != nil || b.isOld {
		return packages, err
	}
	return packages, sources.CheckPTX(packages)
}

// headerDigests has, for each package with headers that Go's build cache does not watch,
// the text of a Go file that changes when they do. The keys are paths for those files.
func headerDigests(packages []sources.Package) map[string]string {
	files := map[string]string{}
	for _, p := range packages {
		if p.Module.Path == module { // its packages embed the headers that they share
			continue
		}
		if digest := p.HeaderDigest(); digest != "" {
			files[filepath.Join(p.Dir, "kernelgate_headers.go")] = fmt.Sprintf("package %s\n\n// %s\n", p.Name, digest)
		}
	}
	return files
}

// buildFlags returns the flags with which a build has the files as they are now, and an
// error for stale PTX. Without them Go's cache would give the code from before an edit to a header.
func (b builder) buildFlags(ctx context.Context, patterns []string) ([]string, error) {
	packages, err := b.sources(ctx, patterns)
	if err != nil {
		return nil, err
	}
	added := map[string]string{}
	for path, text := range headerDigests(packages) {
		added[path] = filepath.Join(b.folder, fmt.Sprintf("headers%d.go", len(added)))
		if err := os.WriteFile(added[path], []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	if len(added) == 0 {
		return b.flags, nil
	}
	text, err := json.Marshal(map[string]any{"Replace": added})
	if err != nil {
		return nil, err
	}
	overlay := filepath.Join(b.folder, "overlay.json")
	return append([]string{"-overlay", overlay}, b.flags...), os.WriteFile(overlay, text, 0o600)
}

// IsTestStale reports whether the running test binary, which go test has just built, may
// be older than a header. Stale PTX is an error.
func IsTestStale(ctx context.Context) (bool, error) {
	packages, err := builder{from: ".", folder: os.TempDir(), flags: runningFlags()}.sources(ctx, []string{"."})
	return len(headerDigests(packages)) > 0, err
}

// RebuildTest builds the running test binary again, from the files as they are now.
func RebuildTest(ctx context.Context, folder string) ([]process.Program, error) {
	return builder{from: ".", folder: folder, flags: runningFlags()}.programs(ctx, []string{"."})
}

// CheckCommand returns an error if the working directory's module has the source of the
// running command, and that has stale PTX.
func CheckCommand(ctx context.Context) error {
	if CanBuildCommand(ctx) != nil {
		return nil
	}
	path, _ := builds.Package()
	_, err := builder{from: ".", folder: os.TempDir()}.sources(ctx, []string{path})
	return err
}

// runningFlags are those that the go command was given for the running program. Its
// variables are still set.
func runningFlags() []string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return nil
	}
	var flags []string
	for _, s := range info.Settings {
		if slices.Contains([]string{"-tags", "-gcflags", "-asmflags", "-ldflags", "-race", "-asan", "-msan", "-trimpath", "-pgo"}, s.Key) {
			flags = append(flags, s.Key+"="+s.Value)
		}
	}
	return flags
}
