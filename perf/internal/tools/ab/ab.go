// Package ab measures two revisions, binaries or environments in turns on one device, and
// judges the new side against the old. It needs no baseline.
package ab

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
)

// A Side is what the command line says of the old or the new side.
type Side struct {
	Binary string   // a program, if it is built already
	Env    []string // NAME=value
}

// A Comparison says what to compare.
type Comparison struct {
	Base string // a git revision to build as the old side
	job.Subject
	Build string  // a shell command that builds Command, in each side's folder
	Sides [2]Side // old, then new
}

// Check finds mistakes before anything is built.
func (c Comparison) Check() error {
	before, after := c.Sides[0], c.Sides[1]
	namesPrograms := c.Base != "" || before.Binary != "" || after.Binary != ""
	switch {
	case !namesPrograms && len(before.Env)+len(after.Env) == 0:
		return errors.New("say what to compare: --base REF, --old and --new, or --old-env and --new-env; " +
			"calibrate compares this program with itself")
	case len(c.Packages) > 0 && before.Binary != "" && after.Binary != "":
		return errors.New("--old and --new are built already, so there are no packages to name")
	case c.Build != "" && (c.Base == "" || len(c.Command) == 0):
		return errors.New("--build makes a command's program at each revision, so it needs --base and a command after --")
	case c.Base != "" && slices.ContainsFunc(c.Packages, filepath.IsAbs):
		return errors.New("with --base, name packages by import path or by relative folder: an absolute one is the working tree's on both sides")
	}
	// With a mistyped folder, a side would quietly load the system's library.
	for _, folder := range slices.Concat(before.libraryFolders(), after.libraryFolders()) {
		if _, err := os.Stat(folder); err != nil && folder != "" {
			return fmt.Errorf("a side's folder of libraries: %w", err)
		}
	}
	return nil
}

// libraryFolders lists where the side's variables have it search for libraries.
func (s Side) libraryFolders() []string {
	var folders []string
	for _, variable := range s.Env {
		name, value, _ := strings.Cut(variable, "=")
		if name == "KERNELGATE_LIBRARY_PATH" || name == "LD_LIBRARY_PATH" {
			folders = append(folders, filepath.SplitList(value)...)
		}
	}
	return folders
}

// Run builds the sides, measures and judges them. Even with an error it returns the samples
// that each side has. They are nil if the measuring did not begin.
func (c Comparison) Run(ctx context.Context, o job.Options) (verdict *gate.Report, samples [2]*result.Set, err error) {
	built, err := c.build(ctx, o)
	if err != nil {
		return nil, samples, err
	}
	pair, err := job.OpenPair(ctx, built.options)
	if err != nil {
		return nil, samples, err
	}
	defer pair.Close()
	if refusal := pair.New.FallbackRefusal(ctx); refusal != nil {
		return refusal, samples, nil
	}
	verdict, samples, err = pair.Judge(ctx)
	if err != nil {
		return nil, samples, err
	}
	verdict.Sides = built.names
	verdict.Notes = slices.Concat(verdict.Notes, built.notes, c.samenessNotes(pair))
	verdict.Advise("run it again while the machine is quieter, or with a larger --budget; or widen --bound")
	if !c.sameEnv() {
		doNotBlameCode(verdict)
	}
	o.NoteEdits(verdict)
	return verdict, samples, nil
}

func (c Comparison) sameEnv() bool { return slices.Equal(c.Sides[0].Env, c.Sides[1].Env) }

// samenessNotes says so if the run has compared a thing with itself.
func (c Comparison) samenessNotes(pair *job.Pair) []string {
	was := pair.Old.Runner().Config()
	is := pair.New.Runner().Config()
	sameBinary := len(pair.New.Programs) == 1 && is[result.Binary] != "" && was[result.Binary] == is[result.Binary]
	if sameBinary && c.sameEnv() {
		return []string{"both sides are the same program in the same environment"}
	}
	sameFolders := slices.Equal(c.Sides[0].libraryFolders(), c.Sides[1].libraryFolders())
	if !sameFolders && maps.Equal(was, is) {
		return []string{"the sides search other folders, yet loaded the same libraries, as far as the cases name theirs"}
	}
	return nil
}

// doNotBlameCode is for sides whose environments differ, since that may be the cause too.
func doNotBlameCode(verdict *gate.Report) {
	for i, c := range verdict.Cases {
		if c.Cause == gate.Code {
			verdict.Cases[i].Cause = gate.Unknown
		}
	}
}
