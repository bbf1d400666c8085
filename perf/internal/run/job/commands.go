package job

import (
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/run/external"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
)

// One baseline may hold the rows of several commands, beside those of Go packages. A package
// has an import path by which its rows are known. A command has nothing so lasting: its
// arguments and its wrapper change. So a command is expected to give the rows that this very
// command line recorded, and all that were recorded together with any row that it does give.

// originOf names what recorded a row: a command line, or else the row's package.
func originOf(row *result.Case) string {
	if line := gate.Recording(row)[result.CommandLine]; line != "" {
		return line
	}
	return "pkg " + row.Pkg
}

// mayBeOwnRows lists the baseline's rows that the job's programs may have, before they have run.
func (j *Job) mayBeOwnRows() []result.ID {
	var ids []result.ID
	for _, row := range j.baseline.Cases {
		if !j.runner.IsCommand() || originOf(row) == external.CommandLine(j.Programs[0]) {
			ids = append(ids, row.ID)
		}
	}
	return ids
}

// findOthersRows sets othersRows, given all the cases that the job's programs have.
func (j *Job) findOthersRows(cases []runner.Case) {
	ownOrigins := map[string]bool{}
	if j.runner.IsCommand() {
		ownOrigins[external.CommandLine(j.Programs[0])] = true
	}
	has := map[result.ID]bool{}
	for _, c := range cases {
		has[c.ID()] = true
		if row := j.baseline.Find(c.ID()); row != nil {
			ownOrigins[originOf(row)] = true
		}
	}

	j.othersRows = map[result.ID]bool{}
	for _, row := range j.baseline.Cases {
		isCommandsRow := gate.Recording(row)[result.CommandLine] != ""
		if j.runner.IsCommand() {
			j.othersRows[row.ID] = !ownOrigins[originOf(row)]
		} else {
			j.othersRows[row.ID] = isCommandsRow && !has[row.ID]
		}
	}
}

// wantsFamily reports whether --bench and --case can select any case of a family.
func (s *Settings) wantsFamily(family string) bool {
	isNamed := slices.ContainsFunc(s.Cases, func(name string) bool { return result.ID{Name: name}.Family() == family })
	return s.Bench.MayMatchIn(family) && (isNamed || len(s.Cases) == 0)
}
