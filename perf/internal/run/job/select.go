package job

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
)

// Select sets Cases and Expected.
func (j *Job) Select(ctx context.Context) error {
	unknown, err := j.selectKnown(ctx)
	for _, name := range j.Settings.Cases {
		err = cmp.Or(err, unknown[name])
	}
	return err
}

// SelectPair selects the cases of both sides. One that is asked for by name need
// be on only one.
func SelectPair(ctx context.Context, old, j *Job) error {
	unknownBefore, err := old.selectKnown(ctx)
	if err != nil {
		return err
	}
	unknown, err := j.selectKnown(ctx)
	for _, name := range j.Settings.Cases {
		if unknownBefore[name] != nil {
			err = cmp.Or(err, unknown[name])
		}
	}
	if err == nil && old.Empty() && j.Empty() {
		return j.NothingMatches()
	}
	return err
}

// selectKnown does without the cases that were asked for by name and that no family
// has. It returns the error for each.
func (j *Job) selectKnown(ctx context.Context) (unknown map[string]error, err error) {
	names := slices.Clone(j.Settings.Cases)
	for _, c := range j.baseline.Cases {
		names = append(names, c.Name)
	}
	for _, name := range j.Settings.Cases {
		switch w := j.runner.Target.World; {
		case j.runner.Runs(name):
		case w.Launched || j.Ranks != 0 && !comm.WorldOf(name).Launched:
			return nil, fmt.Errorf("case %s: with these ranks, only the cases of %s can run", name, w)
		case comm.WorldOf(name).Launched:
			return nil, fmt.Errorf("case %s needs a launcher, such as mpirun", name)
		default:
			return nil, fmt.Errorf("case %s: --device chose one GPU; add --ranks to use the next ones too", name)
		}
	}
	all, refused, err := j.runner.List(ctx, names)
	if err != nil {
		return nil, err
	}
	unknown = map[string]error{}
	for _, name := range j.Settings.Cases {
		if reason, ok := refused[name]; reason != "" || ok && !j.mayBeElsewhere(name) {
			unknown[name] = fmt.Errorf("case %s: %s", name, cmp.Or(reason, "no family has that name"))
		}
	}
	j.known, j.Cases = map[result.ID]runner.Case{}, nil
	for _, c := range all {
		// A name parses in every package that has its family, but belongs to one.
		if c.Listed || j.baseline.Find(c.ID()) != nil || slices.Contains(j.Settings.Cases, c.Name) {
			j.known[c.ID()] = c
			if j.selects(c.ID(), j.Full) {
				j.Cases = append(j.Cases, c)
			}
		}
	}
	j.Policy.Rules = j.Policy.Rules.Among(j.names())
	j.Expected = j.baseline.Filter(func(c *result.Case) bool { return j.selects(c.ID, j.Full) })
	j.Expected.Lost = slices.DeleteFunc(slices.Clone(j.baseline.Lost), func(row result.LostRow) bool { return !j.concerns(row) })
	return unknown, nil
}

// concerns reports whether a row that the baseline has lost may be of a selected case.
func (j *Job) concerns(row result.LostRow) bool {
	for id := range j.known {
		if id.Key() == row.Key {
			return j.matches(id)
		}
	}
	// The case has gone too, or is another package's.
	return row.Key == "" || j.Scope(row.Family) && j.Bench.Match(row.Family.Name) && len(j.Settings.Cases) == 0
}

// mayBeElsewhere reports whether another package of this go test could gate a
// case. If the baseline lacks its family, none can.
func (j *Job) mayBeElsewhere(name string) bool {
	family := result.ID{Name: name}.Family()
	return j.OnePackage && (len(j.baseline.Cases) == 0 ||
		slices.ContainsFunc(j.baseline.Cases, func(c *result.Case) bool { return c.Family() == family }))
}

// matches applies the scope, the patterns and the names of cases.
func (j *Job) matches(id result.ID) bool {
	skipped := j.Skip.String() != "" && j.Skip.Match(id.Name)
	named := len(j.Settings.Cases) == 0 || slices.Contains(j.Settings.Cases, id.Name)
	return j.Scope(id) && j.Bench.Match(id.Name) && !skipped && named
}

// selects applies the suite as well. A row that no suite lists is in both.
func (j *Job) selects(id result.ID, full bool) bool {
	c := j.known[id]
	switch {
	case !j.matches(id):
		return false
	case len(j.Settings.Cases) > 0 || j.wasInSuite(id, full):
		return true
	case !strings.Contains(j.Bench.String(), c.OnRequest):
		return false
	}
	return full || c.Quick || !c.InSuite
}

// Empty reports whether nothing at all is selected.
func (j *Job) Empty() bool {
	return len(j.Cases) == 0 && len(j.Expected.Cases)+len(j.Expected.Lost) == 0
}

// NothingMatches is the error for a selection without cases.
func (j *Job) NothingMatches() error {
	if slices.ContainsFunc(slices.Collect(maps.Keys(j.known)), func(id result.ID) bool { return j.selects(id, true) }) {
		return fmt.Errorf("--bench %q matches no case of the quick suite; add --suite full", j.Bench)
	}
	where := "on the " + j.runner.Target.Backend + " backend"
	if j.runner.Target.World.Launched {
		where = "of several ranks, and under a launcher only those run"
	}
	return fmt.Errorf("--bench %q matches no case %s; kernelgate list --suite full prints them, and --case takes other sizes", j.Bench, where)
}

// subset says how much of the baseline the selection leaves out, if any.
func (j *Job) subset() string {
	all := j.baseline.Filter(func(c *result.Case) bool { return !j.OnePackage || j.Scope(c.ID) })
	if len(j.Expected.Cases) == len(all.Cases) {
		return ""
	}
	return fmt.Sprintf("%d of the baseline's %d cases", len(j.Expected.Cases), len(all.Cases))
}
