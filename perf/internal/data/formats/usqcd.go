package formats

import (
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

// The sections of Grid's Benchmark_usqcd.csv.
const (
	summarySection = iota
	memorySection
	haloSection
	gemmSection
)

const (
	perNode, perRank, oldCaption = "GB/s per node", "GF/s per rank", "GF/s per node"

	// layoutKey is "old" for a file with one GEMM section. Those count a halo's
	// packets one way only, which is in oneWay.
	layoutKey = "grid-layout"
	oneWay    = "one-way-GB/s"
)

// A stencil is a column of the summary. Its work is that of one slice of a site.
type stencil struct {
	column, op           string
	slices, flops, bytes float64
}

var stencils = []stencil{
	{"Wilson", "wilson", 1, 1344, 768}, {"DWF4", "dwf4", 12, 1344, 240}, {"Staggered", "staggered", 1, 1146, 1200}, {"NaiveStag", "naive", 1, 570, 624},
}

// Grid's matrices are complex, and it labels them by their parts.
var precisions = []struct {
	column, dtype string
	size          float64
}{{perRank + " fp64", "complex128", 16}, {perRank + " fp32", "complex64", 8}, {perRank, "complex128", 16}}

var usqcdFormat = tables.Format{
	Titles: []string{"Per node summary table", "Memory Bandwidth", "Communications", "GEMM"},
	Sections: []tables.Columns{
		{Required: []string{"L"}, AnyOf: []string{"Wilson", "DWF4", "Staggered", "NaiveStag"}, Caption: oldCaption},
		{Required: []string{"Bytes", perNode}},
		{Required: []string{"Packet bytes", "direction", perNode}},
		{Required: []string{"M", "N", "K", "BATCH"}, AnyOf: []string{precisions[0].column, precisions[1].column, perRank}},
	},
}

func isOldHeader(h *tables.Header) bool {
	return h.Has(perRank) || slices.ContainsFunc(h.Names, func(name string) bool { return tables.Key(name) == tables.Key(oldCaption) })
}

func usqcdReader(o Options) func(*importer, tables.Row) error {
	return func(im *importer, row tables.Row) error {
		if len(im.lines) == 0 && slices.ContainsFunc(im.Headers, isOldHeader) {
			im.config[layoutKey] = "old"
		}
		switch row.Header.Section {
		case summarySection:
			return im.stencils(row)
		case memorySection:
			return im.axpy(row)
		case haloSection:
			return im.halo(row, o)
		}
		return im.gemm(row)
	}
}

func byFlops(flops, bytes float64) func(float64) []result.Value {
	return func(rate float64) []result.Value {
		return []result.Value{value(flops/rate, result.Time), value(rate, result.FlopRate), value(flops, result.Flops), value(bytes, result.Bytes)}
	}
}

func (im *importer) stencils(row tables.Row) error {
	n, err := sizes(row, "L")
	for _, s := range stencils {
		if err == nil && row.Header.Has(s.column) {
			l := float64(n[0])
			sites := s.slices * l * l * l * l / 2
			err = im.add(row, s.column, idOf("Dslash/op=%s/dtype=float32/L=%d", s.op, n[0]), byFlops(s.flops*sites, s.bytes*sites))
		}
	}
	return err
}

func (im *importer) axpy(row tables.Row) error {
	n, err := sizes(row, "Bytes")
	if err != nil {
		return err
	}
	bytes := float64(n[0])
	return im.add(row, perNode, idOf("Bandwidth/op=axpy/bytes=%d", n[0]), func(rate float64) []result.Value {
		return []result.Value{value(bytes/rate, result.Time), value(rate, result.ByteRate), value(bytes/12, result.Flops), value(bytes, result.Bytes)}
	})
}

// halo has a time only if the ranks of a node are known.
func (im *importer) halo(row tables.Row, o Options) error {
	n, err := sizes(row, "Packet bytes")
	if err != nil {
		return err
	}
	direction, err := row.Int("direction")
	if err != nil {
		return err
	}
	if direction < 0 || direction > 7 {
		return row.Errorf("direction %d is not 0 to 7", direction)
	}
	id := idOf("Collective/op=halo/bytes=%d/%s/dir=%d", n[0], worldName(o.World, unknownWorld), direction)
	return im.add(row, perNode, id, func(rate float64) []result.Value {
		values := []result.Value{value(rate, result.ByteRate)}
		if im.config[layoutKey] != "" {
			values = []result.Value{value(2*rate, result.ByteRate), value(rate, oneWay)}
		}
		if o.World.Ranks > 0 {
			return timed(values, 2*float64(n[0])*float64(o.World.Ranks)/float64(o.World.Nodes))
		}
		return values
	})
}

// timed completes values that start with a byte rate.
func timed(values []result.Value, bytes float64) []result.Value {
	return slices.Concat([]result.Value{value(bytes/values[0].Value, result.Time)}, values, []result.Value{value(bytes, result.Bytes)})
}

func (im *importer) gemm(row tables.Row) error {
	d, err := sizes(row, "M", "N", "K", "BATCH")
	for _, p := range precisions {
		if err == nil && row.Header.Has(p.column) {
			m, n, k, batch := float64(d[0]), float64(d[1]), float64(d[2]), float64(d[3])
			id := idOf("GEMM/impl=native/dtype=%s/m=%d/n=%d/k=%d/batch=%d", p.dtype, d[0], d[1], d[2], d[3])
			err = im.add(row, p.column, id, byFlops(8*m*n*k*batch, p.size*batch*(m*k+k*n+2*m*n)))
		}
	}
	return err
}
