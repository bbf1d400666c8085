package job

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/casename"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
)

// Select sets Cases and Expected. It is an error if --case names a case that no family has.
func (j *Job) Select(ctx context.Context) error {
	unknown, err := j.selectKnown(ctx)
	if err != nil {
		return err
	}
	for _, name := range j.Settings.Cases {
		if unknown[name] != nil {
			return unknown[name]
		}
	}
	return nil
}

// selectKnown sets Cases and Expected. It leaves out the names in --case that no family
// has, and returns an error for each of those.
func (j *Job) selectKnown(ctx context.Context) (unknown map[string]error, err error) {
	for _, name := range j.Settings.Cases {
		if err := j.checkRanks(name); err != nil {
			return nil, err
		}
	}
	all, refused, err := j.runner.List(ctx, j.Settings.Cases, j.mayBeOwnRows())
	if err != nil {
		return nil, err
	}
	j.findOthersRows(all)

	unknown = map[string]error{}
	for _, name := range j.Settings.Cases {
		reason, isRefused := refused[name]
		if reason != "" {
			unknown[name] = fmt.Errorf("case %s: %s", name, reason)
		} else if isRefused && !j.mayBeInAnotherPackage(name) && !j.runner.CommandFailed() {
			unknown[name] = fmt.Errorf("case %s: no family has that name", name)
		}
	}

	j.known = map[result.ID]runner.Case{}
	j.Cases = nil
	for _, c := range all {
		// Every package that has a family can parse its names, but a case belongs to only one.
		belongs := c.Listed || j.baseline.Find(c.ID()) != nil || slices.Contains(j.Settings.Cases, c.Name)
		if !belongs {
			continue
		}
		j.known[c.ID()] = c
		// A command that failed has not named its cases, so no pattern may hide the one that stands for them.
		standsForAll := j.runner.CommandFailed() && j.baseline.Find(c.ID()) == nil
		if j.selects(c.ID(), j.Full) || standsForAll {
			j.Cases = append(j.Cases, c)
		}
	}
	j.Policy.Rules = j.Policy.Rules.Among(j.allNames())
	j.Expected = j.baseline.Filter(func(c *result.Case) bool { return j.selects(c.ID, j.Full) })
	j.Expected.Lost = slices.DeleteFunc(slices.Clone(j.baseline.Lost), func(row result.LostRow) bool { return !j.mayBeSelected(row) })
	return unknown, nil
}

// checkRanks refuses a case that needs other ranks than the job has.
func (j *Job) checkRanks(name string) error {
	world := j.runner.Target.World
	needsLauncher := casename.Name(name).World().Launched
	switch {
	case j.runner.Runs(name):
		return nil
	case world.Launched, j.Ranks != 0 && !needsLauncher:
		return fmt.Errorf("case %s: with these ranks, only the cases of %s can run", name, world)
	case needsLauncher:
		return fmt.Errorf("case %s needs a launcher, such as mpirun", name)
	}
	return fmt.Errorf("case %s: --device chose one GPU; add --ranks to use the next ones too", name)
}

// mayBeSelected reports whether a row that the baseline has lost may be of a selected case.
func (j *Job) mayBeSelected(row result.LostRow) bool {
	for id := range j.known {
		if id.Key() == row.Key {
			return j.matches(id)
		}
	}
	if row.Key == "" { // nothing is known of the row
		return true
	}
	// The case has gone too, or is another package's.
	return j.Scope(row.Family) && j.Bench.Match(row.Family.Name) && len(j.Settings.Cases) == 0
}

// mayBeInAnotherPackage reports whether another package of this go test could gate a
// case. If there is a baseline and it lacks the case's family, none can.
func (j *Job) mayBeInAnotherPackage(name string) bool {
	if !j.OnePackage {
		return false
	}
	family := casename.Name(name).Family()
	inFamily := func(c *result.Case) bool { return c.Family() == family }
	return len(j.baseline.Cases) == 0 || slices.ContainsFunc(j.baseline.Cases, inFamily)
}

// matches applies the scope, the patterns and --case.
func (j *Job) matches(id result.ID) bool {
	skipped := j.Skip.String() != "" && j.Skip.Match(id.Name)
	return j.Scope(id) && j.Bench.Match(id.Name) && !skipped && j.allowsName(id.Name)
}

// selects is matches, and applies the quick or the full suite as well. A baseline row that
// no suite lists is in both.
func (j *Job) selects(id result.ID, full bool) bool {
	c := j.known[id]
	switch {
	case !j.matches(id):
		return false
	case len(j.Settings.Cases) > 0 || j.wasInSuite(id, full):
		return true
	case !strings.Contains(j.Bench.String(), c.OnRequest): // it runs only if the pattern has that word
		return false
	}
	showsDriver := c.HostClock || c.Sustained
	return full || c.Quick || !c.InSuite || (j.DriverCases && showsDriver)
}

// Empty reports whether nothing at all is selected.
func (j *Job) Empty() bool {
	return len(j.Cases) == 0 && len(j.Expected.Cases)+len(j.Expected.Lost) == 0
}

// nothingMatches is the error for an empty selection.
func (j *Job) nothingMatches() error {
	for id := range j.known {
		if j.selects(id, true) {
			return fmt.Errorf("--bench %q matches no case of the quick suite; add --suite full", j.Bench)
		}
	}
	if j.Programs[0].Kind == process.GoBenchmarks || j.runner.IsCommand() {
		return fmt.Errorf("--bench %q matches no case; kernelgate list prints them", j.Bench)
	}
	where := "on the " + j.runner.Target.Backend + " backend"
	if j.runner.Target.World.Launched {
		where = "of several ranks, and under a launcher only those run"
	}
	return fmt.Errorf("--bench %q matches no case %s; kernelgate list --suite full prints them, and --case takes other sizes", j.Bench, where)
}

// subset says how much of the baseline is selected. It is empty if all is.
func (j *Job) subset() string {
	all := j.baseline.Filter(func(c *result.Case) bool { return !j.OnePackage || j.Scope(c.ID) })
	if len(j.Expected.Cases) == len(all.Cases) {
		return ""
	}
	return fmt.Sprintf("%d of the baseline's %d cases", len(j.Expected.Cases), len(all.Cases))
}

// allNames lists the cases of the programs and of the baseline, selected or not.
func (j *Job) allNames() []string {
	names := j.baseline.Names()
	for id := range j.known {
		names = append(names, id.Name)
	}
	return names
}
