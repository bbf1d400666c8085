package formats

import (
	"io"
	"slices"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

// USQCD is Grid's Benchmark_usqcd.csv.
const USQCD Kind = "usqcd"

var usqcdEntry = format{
	kind:      USQCD,
	title:     "Grid's Benchmark_usqcd.csv",
	isHeader:  usqcdFormat.Matcher().Match,
	resembles: keyMatches(`gbspernode|gfsperrank`),
	read:      readUSQCD,
	write:     writeUSQCD,
	caveat:    "Grid's rates are a node's, but for GEMM, which is one rank's and its BLAS library's; times are worked out from them",
}

// Benchmark_usqcd.csv is written by Grid, the library for lattice QCD. (The kind named Grid
// is something else: DistIR's grid search.) These are its sections, as in usqcdFormat.
const (
	summarySection = iota
	memorySection
	haloSection
	gemmSection
)

// Its headings.
const (
	perNode     = "GB/s per node"
	perRank     = "GF/s per rank" // the old layout's one GEMM section
	perRankFP64 = perRank + " fp64"
	perRankFP32 = perRank + " fp32"
	oldCaption  = "GF/s per node" // ends the summary's header in the old layout
)

const (
	// layoutKey is a configuration key. Its value is "old" for a file in the old layout.
	layoutKey = "grid-layout"
	// oneWayRate is the unit of an old file's halo rates, which count packets one way only.
	oneWayRate = "one-way-GB/s"
)

// A stencil is a column of the summary section.
type stencil struct {
	column, op   string
	slices       float64 // the extent of the fifth dimension
	flops, bytes float64 // for one slice of one site
}

var stencils = []stencil{
	{column: "Wilson", op: "wilson", slices: 1, flops: 1344, bytes: 768},
	{column: "DWF4", op: "dwf4", slices: 12, flops: 1344, bytes: 240},
	{column: "Staggered", op: "staggered", slices: 1, flops: 1146, bytes: 1200},
	{column: "NaiveStag", op: "naive", slices: 1, flops: 570, bytes: 624},
}

// Grid's matrices are complex, and it labels them by the precision of their real parts.
var precisions = []struct {
	column, dtype string
	elementBytes  float64
}{
	{perRankFP64, "complex128", 16},
	{perRankFP32, "complex64", 8},
	{perRank, "complex128", 16},
}

var usqcdFormat = tables.Format{
	Titles: []string{"Per node summary table", "Memory Bandwidth", "Communications", "GEMM"},
	Sections: []tables.Columns{
		summarySection: {Required: []string{"L"}, AnyOf: []string{"Wilson", "DWF4", "Staggered", "NaiveStag"}, Caption: oldCaption},
		memorySection:  {Required: []string{"Bytes", perNode}},
		haloSection:    {Required: []string{"Packet bytes", "direction", perNode}},
		gemmSection:    {Required: []string{"M", "N", "K", "BATCH"}, AnyOf: []string{perRankFP64, perRankFP32, perRank}},
	},
}

func isOldHeader(h *tables.Header) bool {
	isOldCaption := func(name string) bool { return tables.Key(name) == tables.Key(oldCaption) }
	return h.Has(perRank) || slices.ContainsFunc(h.Names, isOldCaption)
}

func readUSQCD(f *File, r io.Reader, o Options) error {
	return f.readTable(r, usqcdFormat, func(im *importer, row tables.Row) error {
		isFirstRow := len(im.lineOf) == 0
		if isFirstRow && slices.ContainsFunc(im.Headers, isOldHeader) {
			im.config[layoutKey] = "old"
		}
		switch row.Header.Section {
		case summarySection:
			return readStencils(im, row)
		case memorySection:
			return readAxpy(im, row)
		case haloSection:
			return readHalo(im, row, o.World)
		}
		return readGEMM(im, row)
	})
}

// fromFlopRate returns the function that makes a sample's values of a flop rate.
func fromFlopRate(flops, bytes float64) func(rate float64) []result.Value {
	return func(rate float64) []result.Value {
		return []result.Value{
			value(flops/rate, result.Time),
			value(rate, result.FlopRate),
			value(flops, result.Flops),
			value(bytes, result.Bytes),
		}
	}
}

func readStencils(im *importer, row tables.Row) error {
	extent, err := size(row, "L")
	if err != nil {
		return err
	}
	l := float64(extent)
	for _, s := range stencils {
		if !row.Header.Has(s.column) {
			continue
		}
		sites := s.slices * l * l * l * l / 2 // those of one parity
		id := idOf("Dslash/op=%s/dtype=float32/L=%d", s.op, extent)
		if err := im.add(row, s.column, id, fromFlopRate(s.flops*sites, s.bytes*sites)); err != nil {
			return err
		}
	}
	return nil
}

func readAxpy(im *importer, row tables.Row) error {
	const bytesPerFlop = 12
	n, err := size(row, "Bytes")
	if err != nil {
		return err
	}
	bytes := float64(n)
	return im.add(row, perNode, idOf("Bandwidth/op=axpy/bytes=%d", n), func(rate float64) []result.Value {
		return []result.Value{
			value(bytes/rate, result.Time),
			value(rate, result.ByteRate),
			value(bytes/bytesPerFlop, result.Flops),
			value(bytes, result.Bytes),
		}
	})
}

// readHalo gives its case a time only if the world is known. The rate is that of a node, and
// how many bytes a node moves depends on how many ranks it has.
func readHalo(im *importer, row tables.Row, world comm.World) error {
	packet, err := size(row, "Packet bytes")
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
	id := idOf("Collective/op=halo/bytes=%d/%s/dir=%d", packet, worldName(world, unknownWorld), direction)
	return im.add(row, perNode, id, func(rate float64) []result.Value {
		values := []result.Value{value(rate, result.ByteRate)}
		if im.config[layoutKey] != "" {
			values = []result.Value{value(2*rate, result.ByteRate), value(rate, oneWayRate)}
		}
		if world.Ranks > 0 {
			nodeBytes := 2 * float64(packet) * float64(world.Ranks) / float64(world.Nodes)
			return withTimeAndBytes(values, nodeBytes)
		}
		return values
	})
}

// withTimeAndBytes completes values whose first is a byte rate.
func withTimeAndBytes(values []result.Value, bytes float64) []result.Value {
	all := []result.Value{value(bytes/values[0].Value, result.Time)}
	all = append(all, values...)
	return append(all, value(bytes, result.Bytes))
}

func readGEMM(im *importer, row tables.Row) error {
	shape, err := sizes(row, "M", "N", "K", "BATCH")
	if err != nil {
		return err
	}
	m := float64(shape[0])
	n := float64(shape[1])
	k := float64(shape[2])
	batch := float64(shape[3])
	for _, p := range precisions {
		if !row.Header.Has(p.column) {
			continue
		}
		flops := 8 * m * n * k * batch
		bytes := p.elementBytes * batch * (m*k + k*n + 2*m*n)
		id := idOf("GEMM/impl=native/dtype=%s/m=%d/n=%d/k=%d/batch=%d", p.dtype, shape[0], shape[1], shape[2], shape[3])
		if err := im.add(row, p.column, id, fromFlopRate(flops, bytes)); err != nil {
			return err
		}
	}
	return nil
}
