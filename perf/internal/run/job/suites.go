package job

import (
	"context"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/sys/builds"
	"github.com/kernelgate/kernelgate/perf/internal/sys/git"
)

// A change can edit the suites as well as the kernels, and must not be able to take a case
// out of its own check that way. So a baseline row is expected in the suite that had its case
// when it was recorded. It is also expected in the quick suite if the base revision has it there.

// markSuites notes in a recording's samples which suite has each case.
func (j *Job) markSuites(set *result.Set) {
	for _, c := range set.Cases {
		known := j.known[c.ID]
		if !known.InSuite || known.OnRequest != "" {
			continue
		}
		suite := result.FullSuite
		if known.Quick {
			suite = result.QuickSuite
		}
		for i := range c.Samples {
			c.Samples[i].Values = append(c.Samples[i].Values, suite.Value())
		}
	}
}

// wasInSuite reports whether a case is expected in a suite, whatever the program says now.
func (j *Job) wasInSuite(id result.ID, full bool) bool {
	row := j.baseline.Find(id)
	wasQuick := j.wasQuick[id] || row.Has(result.QuickSuite)
	return wasQuick || (full && row.Has(result.FullSuite))
}

// expectQuickSuiteOf also selects the rows that a revision has in its quick suite. It
// builds that revision only if the selection leaves rows out.
func (j *Job) expectQuickSuiteOf(ctx context.Context, revision git.Revision) error {
	builder := newRebuilder(j)
	defer builder.close()
	j.wasQuick = map[result.ID]bool{}
	for _, p := range j.programsWithUnselectedRows() {
		if j.runner.Target.World.Launched { // a launcher's ranks cannot run a second program
			continue
		}
		// A command that was built elsewhere has the same suites whatever the change.
		if sourceOf(p) == command && runner.CanBuildCommand(ctx) != nil {
			continue
		}
		if err := j.listQuickSuite(ctx, builder, revision, p); err != nil {
			j.note("cannot tell whether this change took cases out of the quick suite, so all that it may have are checked: " +
				result.OneLine(err.Error()))
			j.expectUnmarkedRows(p)
		}
	}
	if len(j.wasQuick) == 0 {
		return ctx.Err()
	}
	return j.Select(ctx)
}

// programsWithUnselectedRows lists the programs that have a baseline row which the patterns
// match, and which only the suite leaves out.
func (j *Job) programsWithUnselectedRows() []process.Program {
	var programs []process.Program
	for _, row := range j.baseline.Cases {
		c, known := j.known[row.ID]
		if !known || !j.matches(row.ID) || j.Expected.Find(row.ID) != nil {
			continue
		}
		p := j.runner.ProgramOf(c)
		if !slices.ContainsFunc(programs, func(other process.Program) bool { return other.Path == p.Path }) {
			programs = append(programs, p)
		}
	}
	return programs
}

// expectUnmarkedRows selects a program's rows whose suite was not recorded.
func (j *Job) expectUnmarkedRows(p process.Program) {
	for _, row := range j.baseline.Cases {
		c, known := j.known[row.ID]
		if known && c.OnRequest == "" && j.runner.ProgramOf(c).Path == p.Path && !row.Has(result.FullSuite) {
			j.wasQuick[row.ID] = true
		}
	}
}

// listQuickSuite builds a program as it was at a revision, and adds its quick suite to wasQuick.
func (j *Job) listQuickSuite(ctx context.Context, builder *rebuilder, revision git.Revision, p process.Program) error {
	config := j.runner.Config()
	recipe := builds.Recipe{
		Commit:    revision.Commit,
		Program:   sourceOf(p),
		Toolchain: config[result.Toolchain],
		Flags:     config[result.BuildFlags],
	}
	path, err := builder.build(ctx, recipe)
	if err != nil {
		return err
	}
	_, cases, err := j.listBeside(ctx, []process.Program{oldBuildOf(p, path)}, nil)
	if err != nil {
		return err
	}
	builder.keep(recipe, path)
	for _, c := range cases {
		if c.Quick && c.OnRequest == "" && j.baseline.Find(c.ID()) != nil {
			j.wasQuick[c.ID()] = true
		}
	}
	return nil
}
