package runner

// This file keeps stale code out of builds. Go's build cache does not watch a C header outside
// a package's own folder, and it does not know that PTX is generated from a .cu file.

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

// IsTestStale reports whether the running test binary, which go test has just built, may
// be older than a header. Stale PTX is an error.
func IsTestStale(ctx context.Context) (bool, error) {
	b := builder{workDir: ".", outputDir: os.TempDir(), flags: runningFlags()}
	packages, err := b.editablePackages(ctx, []string{"."})
	return len(digestFiles(packages)) > 0, err
}

// RebuildTest builds the running test binary again, from the files as they are now.
func RebuildTest(ctx context.Context, folder string) ([]process.Program, error) {
	b := builder{workDir: ".", outputDir: folder, flags: runningFlags()}
	return b.buildPrograms(ctx, []string{"."})
}

// CheckCommand returns an error if the working directory's module has the source of the
// running command, and that source has stale PTX.
func CheckCommand(ctx context.Context) error {
	if CanBuildCommand(ctx) != nil {
		return nil
	}
	importPath, _ := builds.Package()
	b := builder{workDir: ".", outputDir: os.TempDir()}
	_, err := b.editablePackages(ctx, []string{importPath})
	return err
}

// editablePackages lists the packages that the patterns need, and that the user can edit.
// Stale PTX in any of them is an error.
func (b builder) editablePackages(ctx context.Context, patterns []string) ([]sources.Package, error) {
	args := slices.Concat(sources.ListArguments, b.flags, []string{"--"}, patterns)
	output, err := b.runGo(ctx, args...)
	if err != nil {
		return nil, err
	}
	packages, err := sources.Parse(output)
	if err != nil || b.isOld {
		return packages, err
	}
	return packages, sources.CheckPTX(packages)
}

// buildFlags returns the flags that make a build use the headers as they are now. Stale PTX is an error.
//
// Without these flags, Go's cache would give the code from before an edit to a header. They add
// the digestFiles to the build as an overlay, so nothing is written to the user's folders.
func (b builder) buildFlags(ctx context.Context, patterns []string) ([]string, error) {
	packages, err := b.editablePackages(ctx, patterns)
	if err != nil {
		return nil, err
	}
	actualPaths := map[string]string{} // by the path at which the build sees each file
	for path, text := range digestFiles(packages) {
		actual := filepath.Join(b.outputDir, fmt.Sprintf("headers%d.go", len(actualPaths)))
		if err := os.WriteFile(actual, []byte(text), 0o600); err != nil {
			return nil, err
		}
		actualPaths[path] = actual
	}
	if len(actualPaths) == 0 {
		return b.flags, nil
	}
	text, err := json.Marshal(map[string]any{"Replace": actualPaths})
	if err != nil {
		return nil, err
	}
	overlay := filepath.Join(b.outputDir, "overlay.json")
	if err := os.WriteFile(overlay, text, 0o600); err != nil {
		return nil, err
	}
	return append([]string{"-overlay", overlay}, b.flags...), nil
}

// digestFiles makes up a Go file for each package with headers that Go's build cache does not
// watch. The file's text changes whenever those headers do. The keys are the files' paths.
func digestFiles(packages []sources.Package) map[string]string {
	files := map[string]string{}
	for _, p := range packages {
		if p.Module.Path == harnessModule { // its packages embed the headers that they share
			continue
		}
		if digest := p.HeaderDigest(); digest != "" {
			path := filepath.Join(p.Dir, "kernelgate_headers.go")
			files[path] = fmt.Sprintf("package %s\n\n// %s\n", p.Name, digest)
		}
	}
	return files
}

// runningFlags returns the flags with which the go command built the running program. The
// environment variables of that build need no copying, since they are still set.
func runningFlags() []string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return nil
	}
	wanted := []string{"-tags", "-gcflags", "-asmflags", "-ldflags", "-race", "-asan", "-msan", "-trimpath", "-pgo"}
	var flags []string
	for _, setting := range info.Settings {
		if slices.Contains(wanted, setting.Key) {
			flags = append(flags, setting.Key+"="+setting.Value)
		}
	}
	return flags
}
