package formats

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/casename"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

// Adam is the published table of Adam's schedules.
const Adam Kind = "adam"

var adamEntry = format{
	kind:      Adam,
	title:     "the table of Adam's schedules",
	isHeader:  adamFormat.Matcher().Match,
	resembles: keyMatches(`allreduceadam|fusedadam`),
	read:      readAdam,
	write:     writeAdam,
	caveat:    "the Adam table has bus bandwidth, of 64 ranks unless --world says otherwise; times are worked out from it",
}

// The Adam table has a row for each number of float32 parameters, and a column for each
// schedule of the optimizer's step. A cell is bus bandwidth in GiB/s. The table does not say
// how many ranks there were; it was published for 64.
const (
	binaryBusRate = "busbw-GiB/s"
	gigaPerGibi   = (1 << 30) / 1e9
	adamRanks     = 64
	float32Bytes  = 4
)

var (
	adamColumns   = []string{"allreduce-adam", "reducescatter-adam-allgather", "test-adam", "FusedAdam"}
	adamSchedules = []string{"allreduce", "sharded", "fused", "baseline"} // our names for those columns

	adamFormat = tables.Format{Sections: []tables.Columns{{Required: []string{"Size"}, AnyOf: adamColumns}}}
)

// adamShape is that of the cases that have a place in the table.
var adamShape = casename.Shape{
	Family: "Optimizer",
	Fields: []casename.Field{
		{Key: "op", Accepts: casename.OneOf("adam")},
		{Key: "schedule", Accepts: casename.OneOf(adamSchedules...)},
		{Key: "dtype", Accepts: casename.OneOf("float32")},
		{Key: "n", Accepts: casename.Digits},
		{Key: "ranks", Accepts: casename.Digits},
		{Key: "nodes", Accepts: casename.Word},
		launcherField,
	},
}

func readAdam(f *File, r io.Reader, o Options) error {
	world := worldName(o.World, fmt.Sprintf("ranks=%d/%s", adamRanks, unknownNodes))
	factor := allreduceFactor(cmp.Or(o.World.Ranks, adamRanks))
	return f.readTable(r, adamFormat, func(im *importer, row tables.Row) error {
		n, err := size(row, "Size")
		if err != nil {
			return err
		}
		bytes := float32Bytes * float64(n)
		values := func(rate float64) []result.Value {
			busRate := rate * gigaPerGibi
			return []result.Value{
				value(factor*bytes/busRate, result.Time),
				value(busRate, result.BusRate),
				value(rate, binaryBusRate),
				value(bytes, result.Bytes),
			}
		}
		for i, column := range adamColumns {
			if !row.Header.Has(column) {
				continue
			}
			id := idOf("Optimizer/op=adam/schedule=%s/dtype=float32/n=%d/%s", adamSchedules[i], n, world)
			if err := im.add(row, column, id, values); err != nil {
				return err
			}
		}
		return nil
	})
}

func writeAdam(f *File, w io.Writer) (warnings []string, err error) {
	set, err := f.unsuffixedSet()
	if err != nil {
		return nil, err
	}
	s := newSheet()
	caveat := ""
	for _, c := range set.Cases {
		name := casename.Name(c.Name)
		if !name.Fits(adamShape) {
			continue
		}
		ranks := int(fromDigits(name.Value("ranks")))
		n := float64(fromDigits(name.Value("n")))
		busBytes := allreduceFactor(ranks) * float32Bytes * n
		s.put(c, "", valuesOf(name, "n"), name.Value("schedule"), rateFrom(c, binaryBusRate, busBytes/gigaPerGibi))
		if ranks != adamRanks {
			caveat = fmt.Sprintf("the table does not say how many ranks there were; read it back with --world ranks=%s/nodes=%s",
				name.Value("ranks"), name.Value("nodes"))
		}
	}
	if err := s.check("Adam in float32 on several ranks"); err != nil {
		return nil, err
	}
	header := slices.Concat([]string{"Size"}, adamColumns)
	rows := append([][]string{header}, s.rows("", byNumbers, tables.Cell, adamSchedules...)...)
	if err := tables.Write(w, rows); err != nil {
		return nil, err
	}
	return s.warnings(set, caveat), nil
}
