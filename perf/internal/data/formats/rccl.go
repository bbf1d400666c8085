package formats

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

// rccl-tests writes the same rows as JSON or as CSV, for -Z json or -Z csv. Both give the cases
// that its log does.

// The kinds of rccl-tests' files.
const (
	RCCLJSON Kind = "rccl-tests-json"
	RCCLCSV  Kind = "rccl-tests-csv"
)

var rcclJSONEntry = format{
	kind:       RCCLJSON,
	title:      "rccl-tests' JSON",
	signatures: [][]string{{"numCycle", "inPlace", "algBw", "busBw"}},
	readJSON:   readRCCLJSON,
}

var rcclCSVEntry = format{
	kind:      RCCLCSV,
	title:     "rccl-tests' CSV",
	isHeader:  rcclFormat.Matcher().Match,
	resembles: keyMatches(`numcyclecollective`),
	read:      readRCCLCSV,
}

var rcclFormat = tables.Format{Sections: []tables.Columns{{
	Required: []string{"numCycle", "collective", "size", "type", "redop", "inplace", "time", "algbw", "busbw", "#wrong"},
	AnyOf:    []string{"gpus", "ranks"},
	Optional: []string{"nodes", "gpusperrank"},
}}}

// An rcclRow is one timing, in microseconds.
type rcclRow struct {
	line     int
	NumCycle int64
	Name     string // the collective's

	// A build with MPI gives these three, and counts a process as a rank. Any other gives GPUs.
	Nodes, Ranks, GPUsPerRank int64
	GPUs                      int64

	Size                      int64
	Type, Redop               string
	InPlace                   int64
	Time, AlgBW, BusBW, Wrong looseNumber
}

func readRCCLJSON(f *File, documents []document, o Options) error {
	var rows []rcclRow
	for _, d := range documents {
		// A document is a list of rows, or one row.
		some := make([]rcclRow, 1)
		var into any = &some[0]
		if d.text[0] == '[' {
			into = &some
		}
		if err := d.decode(into); err != nil {
			return err
		}
		for _, row := range some {
			row.line = d.line
			rows = append(rows, row)
		}
	}
	return f.addRCCLRows(rows, o)
}

// headerWithoutNodes matches a slip of builds with MPI, whose rows have a cell for the nodes
// that their header does not name.
var headerWithoutNodes = regexp.MustCompile(`(?i)\b(collective)([^\w\n]+)(ranks[^\w\n]+rankspernode)`)

func readRCCLCSV(f *File, r io.Reader, o Options) error {
	text, err := result.Decode(r, f.Name)
	if err != nil {
		return err
	}
	text = headerWithoutNodes.ReplaceAll(text, []byte("${1}${2}nodes${2}${3}"))
	table, err := rcclFormat.Read(bytes.NewReader(text), f.Name)
	if err != nil {
		return err
	}
	f.Warnings = table.Warnings
	rows := make([]rcclRow, len(table.Rows))
	for i, row := range table.Rows {
		rows[i], err = parseRCCLRow(row)
		if err != nil {
			return err
		}
	}
	return f.addRCCLRows(rows, o)
}

func parseRCCLRow(row tables.Row) (rcclRow, error) {
	r := rcclRow{line: row.Line, Name: row.Text("collective"), Type: row.Text("type"), Redop: row.Text("redop")}
	counts := []struct {
		column string
		into   *int64
	}{
		{"numCycle", &r.NumCycle}, {"size", &r.Size}, {"inplace", &r.InPlace},
		{"nodes", &r.Nodes}, {"ranks", &r.Ranks}, {"gpusperrank", &r.GPUsPerRank}, {"gpus", &r.GPUs},
	}
	for _, count := range counts {
		if !row.Header.Has(count.column) {
			continue
		}
		n, err := row.Int(count.column)
		if err != nil {
			return r, err
		}
		*count.into = n
	}
	numbers := []*looseNumber{&r.Time, &r.AlgBW, &r.BusBW, &r.Wrong}
	for i, column := range []string{"time", "algbw", "busbw", "#wrong"} {
		number, err := row.Float(column)
		if err != nil {
			return r, err
		}
		*numbers[i] = looseNumber(number)
	}
	return r, nil
}

// world is the row's own, unless the user gives one with as many ranks. rccl-tests does not
// count hosts, and writes nodes=1 for a run on any number of them.
func (r rcclRow) world(given comm.World) comm.World {
	own := comm.World{Ranks: int(max(r.GPUs, r.Ranks*max(r.GPUsPerRank, 1))), Nodes: int(max(r.Nodes, 1))}
	if given.Ranks == own.Ranks {
		return given
	}
	return own
}

// An rcclTest is the rows of one collective on one world.
type rcclTest struct {
	*ncclTest
	world comm.World
	seen  map[rcclRow]int // how often each piece of work has been timed in each cycle
}

func (f *File) addRCCLRows(rows []rcclRow, o Options) error {
	var tests []rcclTest
	for _, r := range rows {
		collective := canonicalName(r.Name, collectives)
		world := r.world(o.World)
		if collective == "" || world.Ranks < 1 {
			return f.errorAt(r.line, errors.New("a row lacks its collective, or its number of ranks"))
		}
		last := len(tests) - 1
		if last < 0 || tests[last].collective != collective || tests[last].world != world {
			tests = append(tests, newRCCLTest(r.line, collective, world))
			last++
		}
		if err := tests[last].add(r); err != nil {
			return f.errorAt(r.line, fmt.Errorf("size %d: %w", r.Size, err))
		}
	}
	for _, t := range tests {
		const usualNode = 8 // GPUs
		if t.world.Nodes == 1 && t.world.Ranks > usualNode && t.world != o.World {
			f.warnAt(t.line, fmt.Sprintf("rccl-tests does not count nodes, so its %d ranks were taken to be on one; if not, give --world", t.world.Ranks))
		}
		t.mergeRepeats()
		if err := f.addTests([]*ncclTest{t.ncclTest}, Options{World: t.world}); err != nil {
			return err
		}
	}
	return nil
}

func newRCCLTest(line int, collective string, world comm.World) rcclTest {
	t := &ncclTest{
		line:       line,
		collective: collective,
		config:     result.Config{result.Backend: result.ROCm},
		iterations: 1,
		heading:    &heading{},
		hasFooter:  true, // these files have no closing lines to lack
	}
	return rcclTest{ncclTest: t, world: world, seen: map[rcclRow]int{}}
}

var rootedCollectives = []string{"broadcast", "reduce", "gather", "scatter"}

func (t rcclTest) add(r rcclRow) error {
	row := logRow{
		line:    r.line,
		bytes:   r.Size,
		dtype:   r.Type,
		redop:   r.Redop,
		inPlace: r.InPlace != 0,
		timings: []timing{{us: float64(r.Time), algbw: float64(r.AlgBW), busbw: float64(r.BusBW), wrong: float64(r.Wrong)}},
	}
	// A row does not name its root. A test of all roots takes them in order, so the same
	// work comes again within a cycle.
	if slices.Contains(rootedCollectives, t.collective) && r.Size > 0 {
		work := rcclRow{NumCycle: r.NumCycle, Size: r.Size, Type: r.Type, Redop: r.Redop, InPlace: r.InPlace}
		row.root = strconv.Itoa(t.seen[work])
		t.seen[work]++
	}
	return t.addRow(row)
}
