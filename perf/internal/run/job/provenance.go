package job

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/external"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/run/sources"
	"github.com/kernelgate/kernelgate/perf/internal/sys/builds"
)

// dirty is the suffix of a commit whose working tree has edits.
const dirty = "-dirty"

// ImportStamp says where results came from that were not measured from this working tree.
// A stamp is the configuration lines that a baseline adds to what it records.
func ImportStamp(ctx context.Context, baselines string) result.Config {
	return result.Config{result.Commit: cmp.Or(Commit(ctx, baselines), result.Unknown), result.FromCommit: "no"}
}

// provenance is the stamp by which a later check can build the job's programs again.
func (j *Job) provenance(ctx context.Context) result.Config {
	stamp := result.Config{result.Commit: cmp.Or(Commit(ctx, j.Baselines), result.Unknown)}
	isRunningProgram := j.Programs[0].Path == ""
	if isRunningProgram && builtAtAnotherCommit(stamp[result.Commit]) {
		stamp[result.FromCommit] = "no"
	}
	return stamp
}

// builtAtAnotherCommit reports whether the running program is known not to be from a commit.
func builtAtAnotherCommit(commit string) bool {
	built := builds.Revision()
	if built == "" {
		return false
	}
	return commit == "" || !strings.HasPrefix(built, strings.TrimSuffix(commit, dirty))
}

// CommitOfCommand is Commit for the built-in suites. If the running program was built at
// another commit, it names that one, since the suites' code comes from there.
func CommitOfCommand(ctx context.Context, baselines string) string {
	here := Commit(ctx, baselines)
	if builtAtAnotherCommit(here) && os.Getenv(commitVariable) == "" {
		return builds.RevisionOf(builds.Running)
	}
	return here
}

const commitVariable = "KERNELGATE_COMMIT"

// keepBuilds puts the programs that measured a set into the cache, for later checks.
func (j *Job) keepBuilds(set *result.Set) {
	var paths []string
	for _, c := range set.Cases {
		p := j.runner.ProgramOf(j.known[c.ID])
		path := cmp.Or(p.Path, builds.Running)
		isBuild := p.Kind != process.Command || external.IsSelfContained(p)
		if c.Measured() && isBuild && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	if err := keepInCache(paths); err != nil {
		j.Log.Printf("warning: this build cannot be kept, so a check that needs it will have to build it from its commit - %v", err)
	}
}

func keepInCache(paths []string) error {
	cache, err := builds.OpenCache()
	if err != nil {
		return err
	}
	for _, path := range paths {
		if err := cache.Keep(path); err != nil {
			return err
		}
	}
	return nil
}

// warnOfEdits warns if a baseline will be shared, and the build that recorded it exists only here.
func (j *Job) warnOfEdits(stamp result.Config) {
	if strings.HasSuffix(stamp[result.Commit], dirty) && j.runner.Class != runner.LocalClass && !j.runner.IsCommand() {
		j.Log.Printf("warning: the working tree has uncommitted edits, " +
			"so no other machine can build this program again to take turns with it; commit first")
	}
}

// Commit names the working directory's revision, unless a variable does. It is empty
// outside a checkout. Edits to the baselines do not make it dirty.
func Commit(ctx context.Context, baselines string) string {
	if named := result.OneLine(os.Getenv(commitVariable)); named != "" {
		return named
	}
	revision := askGit(ctx, "rev-parse", "--verify", "--short=12", "HEAD")
	if revision == "" {
		return ""
	}
	if hasEditedFiles(ctx, baselines) || hasUntrackedSources(ctx) {
		return revision + dirty
	}
	return revision
}

// hasEditedFiles reports whether a tracked file outside the baselines has changed. It avoids
// git describe --dirty, which rewrites the index, and on a full disk leaves it locked.
func hasEditedFiles(ctx context.Context, baselines string) bool {
	args := []string{"status", "--porcelain", "--untracked-files=no", "--", ":/"}
	root := askGit(ctx, "rev-parse", "--show-toplevel")
	absolute, _ := filepath.Abs(baselines) // the working directory exists
	below, err := filepath.Rel(root, absolute)
	if err == nil && filepath.IsLocal(below) && below != "." {
		args = append(args, ":(top,exclude,literal)"+filepath.ToSlash(below))
	}
	return askGit(ctx, args...) != ""
}

// hasUntrackedSources reports whether there are files that a build reads, and that git does
// not know of yet.
func hasUntrackedSources(ctx context.Context) bool {
	args := []string{"ls-files", "--others", "--exclude-standard", "--"}
	for _, extension := range sources.Extensions {
		args = append(args, ":/*"+extension)
	}
	return askGit(ctx, args...) != ""
}

// askGit returns what git prints, which is nothing outside a checkout.
func askGit(ctx context.Context, args ...string) string {
	args = append([]string{"--no-optional-locks"}, args...)
	printed, _ := exec.CommandContext(ctx, "git", args...).Output()
	return strings.TrimSpace(string(printed))
}
