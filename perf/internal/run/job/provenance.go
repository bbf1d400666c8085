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
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/run/sources"
	"github.com/kernelgate/kernelgate/perf/internal/sys/builds"
)

// dirty follows the commit of a working tree that has edits.
const dirty = "-dirty"

// ImportStamp is the stamp of results that were not measured from this working tree.
func ImportStamp(ctx context.Context, baselines string) result.Config {
	return result.Config{result.Commit: cmp.Or(Commit(ctx, baselines), result.Unknown), result.FromCommit: "no"}
}

// provenance is the stamp by which a later check can build the job's programs again.
func (j *Job) provenance(ctx context.Context) result.Config {
	stamp := result.Config{result.Commit: cmp.Or(Commit(ctx, j.Baselines), result.Unknown)}
	built := builds.Revision()
	if j.Programs[0].Path == "" && built != "" && !strings.HasPrefix(built, strings.TrimSuffix(stamp[result.Commit], dirty)) {
		stamp[result.FromCommit] = "no"
	}
	return stamp
}

// CommitOfCommand is Commit for the built-in suites, which are those of the running
// program's own commit if that is another.
func CommitOfCommand(ctx context.Context, baselines string) string {
	here := Commit(ctx, baselines)
	built := builds.Revision()
	isHere := here != "" && strings.HasPrefix(built, strings.TrimSuffix(here, dirty))
	if built == "" || isHere || os.Getenv(commitVariable) != "" {
		return here
	}
	return builds.RevisionOf(builds.Running)
}

const commitVariable = "KERNELGATE_COMMIT"

// keepBuilds puts the programs that measured a set into the cache, for later checks.
func (j *Job) keepBuilds(set *result.Set) {
	var paths []string
	for _, c := range set.Cases {
		path := cmp.Or(j.runner.ProgramOf(j.known[c.ID]).Path, builds.Running)
		if c.Measured() && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	cache, err := builds.OpenCache()
	for _, path := range paths {
		if err == nil {
			err = cache.Keep(path)
		}
	}
	if err != nil {
		j.Log.Printf("warning: this build cannot be kept, so a check that needs it will have to build it from its commit - %v", err)
	}
}

// warnOfEdits is for a baseline that will be shared, and whose build exists only here.
func (j *Job) warnOfEdits(stamp result.Config) {
	if strings.HasSuffix(stamp[result.Commit], dirty) && j.runner.Class != runner.LocalClass {
		j.Log.Printf("warning: the working tree has uncommitted edits, so no other machine can build this program again to take turns with it; commit first")
	}
}

// Commit names the working directory's revision, unless a variable does. It is empty
// outside a checkout. Edits to the baselines do not make it dirty.
func Commit(ctx context.Context, baselines string) string {
	if named := result.OneLine(os.Getenv(commitVariable)); named != "" {
		return named
	}
	// Not describe --dirty: it rewrites the index, and on a full disk leaves it locked.
	git := func(args ...string) string {
		output, _ := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks"}, args...)...).Output() // empty outside a checkout
		return strings.TrimSpace(string(output))
	}
	revision := git("rev-parse", "--verify", "--short=12", "HEAD")
	if revision == "" {
		return ""
	}
	edited := []string{"status", "--porcelain", "--untracked-files=no", "--", ":/"}
	whole, _ := filepath.Abs(baselines) // the working directory exists
	below, err := filepath.Rel(git("rev-parse", "--show-toplevel"), whole)
	if err == nil && filepath.IsLocal(below) && below != "." {
		edited = append(edited, ":(top,exclude,literal)"+filepath.ToSlash(below))
	}
	added := []string{"ls-files", "--others", "--exclude-standard", "--"}
	for _, extension := range sources.Extensions { // a build reads them, even if git does not know of them yet
		added = append(added, ":/*"+extension)
	}
	if git(edited...)+git(added...) != "" {
		revision += dirty
	}
	return revision
}
