package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/run/external"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/sys/builds"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// oldBuilds finds the programs that recorded a job's baseline. It implements gate.OldBuilds.
type oldBuilds struct {
	job       *Job
	ctx       context.Context
	rebuilder *rebuilder
	itself    bool    // the job's own programs stand for the old ones
	pairer    *pairer // nil until there are turns
}

// An oldBuild is one program, and the cases that it recorded.
type oldBuild struct {
	recording result.Config   // the configuration of the samples that it recorded
	successor process.Program // the program that has those cases now
	ids       []result.ID

	program process.Program
	recipe  *builds.Recipe // nil unless it was rebuilt
}

func (o *oldBuilds) recordingOf(id result.ID) result.Config {
	return gate.Recording(o.job.baseline.Find(id))
}

// IsRunning reports whether the very binary that recorded a case is the one that measures it now.
func (o *oldBuilds) IsRunning(id result.ID) bool {
	c, known := o.job.known[id]
	digest := o.recordingOf(id)[result.Binary]
	return !o.itself && known && digest != "" && digest == o.job.runner.ConfigOf(c)[result.Binary]
}

// Pair prepares turns between the job and the builds that recorded some cases. For a case
// whose build cannot be had, the result gives the reason.
func (o *oldBuilds) Pair(ids []result.ID) (gate.Pairing, error) {
	pairing := gate.Pairing{Before: &result.Set{}, Absent: map[result.ID]string{}}
	refuse := func(ids []result.ID, reason string) {
		for _, id := range ids {
			pairing.Absent[id] = result.OneLine(reason)
		}
	}
	if o.job.runner.Target.World.Launched {
		refuse(ids, "the ranks of a launcher hold one program each, so the old build cannot run beside it")
		return pairing, nil
	}
	var found []*oldBuild
	var programs []process.Program
	for _, b := range o.group(ids) {
		if err := o.obtain(b); err != nil {
			refuse(b.ids, err.Error())
			continue
		}
		found = append(found, b)
		programs = append(programs, b.program)
	}
	if found == nil {
		return pairing, o.ctx.Err()
	}
	old, cases, err := o.job.listBeside(o.ctx, programs, ids)
	if err != nil {
		for _, b := range found {
			refuse(b.ids, fmt.Sprintf("the old build does not run here (%v); record again", err))
		}
		return pairing, o.ctx.Err()
	}

	p := o.job.newPairer(o.ctx, old)
	p.Verified = true
	for _, b := range found {
		for _, id := range b.ids {
			match, err := o.match(b, id, old, cases)
			if err != nil {
				refuse([]result.ID{id}, err.Error())
				continue
			}
			p.matches = append(p.matches, match)
			p.Sets[0].Case(id) // adds it, without samples so far
		}
	}
	if p.matches != nil {
		o.job.Log.Printf("the stored samples leave %s open, so taking turns with the build that recorded them", plural.Count(len(p.matches), "case"))
	}
	o.pairer = p
	pairing.Pairer = p
	pairing.Before = p.Sets[0]
	pairing.After = p.Sets[1]
	return pairing, nil
}

// group divides cases by the build that recorded them last.
func (o *oldBuilds) group(ids []result.ID) (groups []*oldBuild) {
	for _, id := range ids {
		recording := o.recordingOf(id)
		successor := o.job.runner.ProgramOf(o.job.known[id])
		i := slices.IndexFunc(groups, func(b *oldBuild) bool {
			return b.successor.Path == successor.Path &&
				b.recording[result.Binary] == recording[result.Binary] &&
				b.recording[result.Commit] == recording[result.Commit]
		})
		if i < 0 {
			i = len(groups)
			groups = append(groups, &oldBuild{recording: recording, successor: successor})
		}
		groups[i].ids = append(groups[i].ids, id)
	}
	return groups
}

// obtain takes a build from the cache, or else from its commit.
func (o *oldBuilds) obtain(b *oldBuild) error {
	isCommand := b.successor.Kind == process.Command
	if isCommand && (b.recording[result.Binary] == "" || !external.IsSelfContained(b.successor)) {
		return errors.New("only a command that is one compiled program has an old build; kernelgate ab --base takes turns with any command")
	}
	if o.itself {
		b.program = b.successor
		return nil
	}
	path, notCached := findKept(b.recording[result.Binary])
	if isCommand && notCached != nil {
		return fmt.Errorf("the program that recorded the baseline cannot be had: %w; record again here, or use kernelgate ab --base", notCached)
	}
	if notCached != nil {
		recipe, err := o.rebuilder.recipeOf(o.ctx, b.recording, b.successor)
		if err == nil {
			path, err = o.rebuilder.build(o.ctx, recipe)
		}
		if err != nil {
			return fmt.Errorf("the build that recorded the baseline cannot be had: %w, and %w; "+
				"record again here, or from a commit that this checkout has, with nothing uncommitted", notCached, err)
		}
		b.recipe = &recipe
	}
	b.program = oldBuildOf(b.successor, path)
	if isCommand {
		b.program.Env = withLibrariesOf(o.ctx, b.successor)
	}
	return nil
}

// withLibrariesOf returns the variables with which a copy of a program finds that program's
// libraries. The program itself may look for them beside its own file.
func withLibrariesOf(ctx context.Context, p process.Program) []string {
	const variable = "LD_LIBRARY_PATH"
	var folders []string
	for _, library := range builds.LinkedPaths(ctx, external.FileOf(p), p.Env) {
		folders = append(folders, filepath.Dir(library))
	}
	if folders == nil {
		return p.Env
	}
	folders = append(folders, filepath.SplitList(os.Getenv(variable))...)
	return append(slices.Clip(p.Env), variable+"="+strings.Join(folders, ":"))
}

func findKept(digest string) (string, error) {
	cache, err := builds.OpenCache()
	if err != nil {
		return "", fmt.Errorf("the cache cannot be used (%w)", err)
	}
	return cache.Find(digest)
}

// oldBuildOf returns the program at path, set up to run in the same way as p.
func oldBuildOf(p process.Program, path string) process.Program {
	old := p
	old.Path = path
	if p.Kind == process.Command {
		return old
	}
	old.Name = "the old build of " + p.String()
	old.Args = []string{"-test.run=^$"} // or a test binary that is no worker would run its tests
	if p.Path != "" {
		old.Kind = process.TestBinary // the package may have taken up the harness since
	}
	return old
}

// listBeside returns a runner of other programs on the job's device, and lists their cases.
// The list includes those of ids that the programs can parse.
func (j *Job) listBeside(ctx context.Context, programs []process.Program, ids []result.ID) (*runner.Runner, []runner.Case, error) {
	other, err := j.runner.Beside(ctx, programs)
	if err != nil {
		return nil, nil, err
	}
	cases, _, err := other.List(ctx, nil, ids)
	return other, cases, err
}

// match finds a case in its old build. A build that was made again must have the same
// toolchain and flags as the one that made the recording.
func (o *oldBuilds) match(b *oldBuild, id result.ID, old *runner.Runner, cases []runner.Case) (runner.Match, error) {
	i := slices.IndexFunc(cases, func(c runner.Case) bool { return c.ID() == id && old.ProgramOf(c).Path == b.program.Path })
	if i < 0 {
		return runner.Match{}, fmt.Errorf("the old build does not have %s; record it again", id.Name)
	}
	if b.recipe != nil {
		built := old.ConfigOf(cases[i])
		for _, key := range []string{result.Toolchain, result.BuildFlags} {
			was, is := b.recording[key], built[key]
			if was != "" && is != "" && is != was {
				return runner.Match{}, fmt.Errorf("the old build is not in the cache, and built again its %s is %q, not %q; record again",
					key, is, was)
			}
		}
		o.rebuilder.keep(*b.recipe, b.program.Path)
		if b.recording[result.Toolchain] == "" {
			o.job.note("the baseline does not name its toolchain, so the turns cannot see a change of Go or of the C compiler; record again")
		}
	}
	return runner.Match{cases[i], o.job.known[id]}, nil
}
