package external

import (
	"context"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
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
	// A path below the working directory is the same in every checkout.
	path := filepath.Clean(p.String())
	here, _ := os.Getwd() // without it the path stays as it is
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		path = relative
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", path, p.Args, p.CaseName))
	return fmt.Sprintf("%s (%.2x)", filepath.Base(path), digest)
}

// FileOf is the path of a program, as seen from the working directory.
func FileOf(p process.Program) string {
	if filepath.IsAbs(p.Path) || p.Dir == "" {
		return p.Path
	}
	return filepath.Join(p.Dir, p.Path)
}

// IsSelfContained reports whether a command's code is all in its own file, so that a copy of
// that file is an old build. That holds for a compiled program of the user's own that is named by
// its path, and is given only flags. It does not for a script, an interpreter or a wrapper: an
// old copy of one of those would run today's code.
func IsSelfContained(p process.Program) bool {
	mayNameCode := func(arg string) bool { return !isFlagWithoutFile(arg, p) }
	if !strings.Contains(p.Path, "/") || slices.ContainsFunc(p.Args, mayNameCode) {
		return false
	}
	file, err := filepath.EvalSymlinks(FileOf(p))
	if err != nil || systemProgram.MatchString(file) {
		return false
	}
	f, err := elf.Open(file)
	if err != nil {
		return false
	}
	return f.Close() == nil
}

var (
	systemProgram = regexp.MustCompile(`^(/usr(/local)?)?/(s?bin|lib\w*)/`)
	// flag leaves out the like of -mpytest, whose letters may be a value.
	flag = regexp.MustCompile(`^(?:-\w|--[\w.-]+|--?[\w.-]+=(.*))$`)
)

// isFlagWithoutFile reports whether an argument is a flag that names no file, except that of the results.
func isFlagWithoutFile(arg string, p process.Program) bool {
	match := flag.FindStringSubmatch(arg)
	if match == nil {
		return false
	}
	p.Path = match[1]
	info, err := os.Stat(FileOf(p))
	return err != nil || info.IsDir() || match[1] == p.Results
}
