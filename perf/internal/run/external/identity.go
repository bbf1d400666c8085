package external

import (
	"context"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/sys/builds"
)

func (c *command) Config(ctx context.Context) result.Config {
	config := result.Config{result.ProgramKind: result.Command, result.CommandLine: CommandLine(c.program)}
	if IsSelfContained(c.program) {
		file := FileOf(c.program)
		config[result.Binary], _ = builds.Digest(file) // empty if it cannot be read
		maps.Copy(config, builds.LinkedObjects(ctx, file, c.program.Env, result.SharedObject))
	}
	return config
}

// CommandLine identifies a command in a baseline. Its arguments may hold secrets, so they appear
// only as 16 bits of a digest: enough to notice a change, and too few to confirm a guess.
func CommandLine(p process.Program) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q", p.Args, p.CaseName))
	return fmt.Sprintf("%s (%.2x)", filepath.Base(p.String()), digest)
}

// FileOf is the path of a program, as seen from the working directory.
func FileOf(p process.Program) string {
	if filepath.IsAbs(p.Path) || p.Dir == "" {
		return p.Path
	}
	return filepath.Join(p.Dir, p.Path)
}

// IsSelfContained reports whether a command's code is all in its own file, so that a copy of
// that file is an old build. That holds for a compiled program that is named by its path and
// given only flags. It does not for a script, an interpreter or a wrapper: an old copy of one of
// those would run today's code.
func IsSelfContained(p process.Program) bool {
	isOperand := func(arg string) bool { return !strings.HasPrefix(arg, "-") }
	if !strings.Contains(p.Path, "/") || slices.ContainsFunc(p.Args, isOperand) {
		return false
	}
	f, err := elf.Open(FileOf(p))
	if err != nil {
		return false
	}
	return f.Close() == nil
}
