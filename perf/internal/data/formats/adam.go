package formats

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

// The Adam table has bus bandwidth in GiB/s, and was published for 64 ranks.
const (
	binaryBusRate = "busbw-GiB/s"
	gigaPerGibi   = (1 << 30) / 1e9
	adamRanks     = 64
)

var (
	adamColumns = []string{"allreduce-adam", "reducescatter-adam-allgather", "test-adam", "FusedAdam"}
	schedules   = []string{"allreduce", "sharded", "fused", "baseline"}

	adamFormat = tables.Format{Sections: []tables.Columns{{Required: []string{"Size"}, AnyOf: adamColumns}}}
	adamName   = regexp.MustCompile(`^Optimizer/op=adam/schedule=(allreduce|sharded|fused|baseline)/dtype=float32/n=(\d+)/(ranks=(\d+)/nodes=\w+)(?:/launcher=mpi)?$`)
)

func allreduceFactor(ranks int) float64 { return 2 * float64(ranks-1) / float64(ranks) }

func adamReader(o Options) func(*importer, tables.Row) error {
	world, factor := worldName(o.World, fmt.Sprintf("ranks=%d/%s", adamRanks, unknownNodes)), allreduceFactor(cmp.Or(o.World.Ranks, adamRanks))
	return func(im *importer, row tables.Row) error {
		n, err := sizes(row, "Size")
		for i, column := range adamColumns {
			if err != nil || !row.Header.Has(column) {
				continue
			}
			bytes := 4 * float64(n[0])
			id := idOf("Optimizer/op=adam/schedule=%s/dtype=float32/n=%d/%s", schedules[i], n[0], world)
			err = im.add(row, column, id, func(rate float64) []result.Value {
				bus := rate * gigaPerGibi
				return []result.Value{value(factor*bytes/bus, result.Time), value(bus, result.BusRate), value(rate, binaryBusRate), value(bytes, result.Bytes)}
			})
		}
		return err
	}
}

func writeAdam(w io.Writer, set *result.Set) (*sheet, error) {
	s := newSheet()
	for _, c := range set.Cases {
		m := adamName.FindStringSubmatch(c.Name)
		if m == nil {
			continue
		}
		ranks, _ := strconv.Atoi(m[4]) // they are digits
		s.put(c, "", m[2:3], m[1], rateFrom(c, binaryBusRate, allreduceFactor(ranks)*4*float64(numbers(m[2:3])[0])/gigaPerGibi))
		if ranks != adamRanks {
			s.caveat = "the table does not say how many ranks there were; read it back with --world " + m[3]
		}
	}
	if err := s.check("Adam in float32 on several ranks"); err != nil {
		return nil, err
	}
	header := slices.Concat([]string{"Size"}, adamColumns)
	return s, tables.Write(w, append([][]string{header}, s.rows("", byNumbers, tables.Cell, schedules...)...))
}
