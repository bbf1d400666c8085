package formats

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/casename"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

// The shapes of the cases that have a place in Benchmark_usqcd.csv.
var (
	stencilShape = casename.Shape{
		Family: "Dslash",
		Fields: []casename.Field{
			{Key: "op", Accepts: casename.OneOf("wilson", "dwf4", "staggered", "naive")},
			{Key: "dtype", Accepts: casename.OneOf("float32")},
			{Key: "L", Accepts: casename.Digits},
		},
	}
	axpyShape = casename.Shape{
		Family: "Bandwidth",
		Fields: []casename.Field{
			{Key: "op", Accepts: casename.OneOf("axpy")},
			{Key: "bytes", Accepts: casename.Digits},
		},
	}
	haloShape = casename.Shape{
		Family: "Collective",
		Fields: []casename.Field{
			{Key: "op", Accepts: casename.OneOf("halo")},
			{Key: "bytes", Accepts: casename.Digits},
			{Key: "ranks", Accepts: casename.Word},
			{Key: "nodes", Accepts: casename.Word},
			launcherField,
			{Key: "dir", Accepts: digitsUpTo(1)},
			{Key: "grid", Accepts: casename.Word, Optional: true},
		},
	}
	gemmShape = casename.Shape{
		Family: "GEMM",
		Fields: []casename.Field{
			{Key: "impl", Accepts: casename.Word},
			{Key: "dtype", Accepts: isComplexType},
			{Key: "m", Accepts: casename.Digits},
			{Key: "n", Accepts: casename.Digits},
			{Key: "k", Accepts: casename.Digits},
			{Key: "batch", Accepts: casename.Digits},
		},
	}
)

func isComplexType(dtype string) bool {
	bits, ok := strings.CutPrefix(dtype, "complex")
	return ok && casename.Digits(bits)
}

func isNativeGEMM(c *result.Case) bool {
	name := casename.Name(c.Name)
	return name.Fits(gemmShape) && name.Value("impl") == "native"
}

// usqcdSheet files the cases under the sections summary, memory and halo, and GEMM under its
// dtype. Of several implementations of GEMM it takes the native one, which is what the table
// is read back as.
func usqcdSheet(set *result.Set, oldLayout bool) *sheet {
	hasNative := slices.ContainsFunc(set.Cases, isNativeGEMM)
	s := newSheet()
	for _, c := range set.Cases {
		switch name := casename.Name(c.Name); {
		case name.Fits(stencilShape):
			s.put(c, "summary", valuesOf(name, "L"), name.Value("op"), rateOf(c, result.FlopRate, result.Flops))
		case name.Fits(axpyShape):
			s.put(c, "memory", valuesOf(name, "bytes"), "", rateOf(c, result.ByteRate, result.Bytes))
		case name.Fits(haloShape):
			rate := rateOf(c, result.ByteRate, result.Bytes)
			if oldLayout {
				rate /= 2
			}
			s.put(c, "halo", valuesOf(name, "bytes", "dir"), "", rate)
		case name.Fits(gemmShape) && (!hasNative || isNativeGEMM(c)):
			s.put(c, name.Value("dtype"), valuesOf(name, "m", "n", "k", "batch"), "", rateOf(c, result.FlopRate, result.Flops))
		}
	}
	return s
}

// inGridOrder sorts GEMM's rows as Grid prints them. With b for a basis and r for the number
// of right-hand sides, the shapes (b, r, b) come first, then (b, r, 256), then (r, 256, b).
func inGridOrder(a, b []string) int {
	const m, n, k, batch = 0, 1, 2, 3
	sortKey := func(key []string) []int64 {
		shape := numbersOf(key)
		switch {
		case shape[n] == 256:
			return []int64{2, shape[k], shape[m], shape[batch]}
		case shape[k] == 256:
			return []int64{1, shape[m], shape[n], shape[batch]}
		}
		return append([]int64{0}, shape...)
	}
	return slices.Compare(sortKey(a), sortKey(b))
}

// needsNewLayout is false for the cases of a file in the old layout.
func needsNewLayout(c *result.Case) bool {
	if len(c.Samples) > 0 && c.Samples[0].Config[layoutKey] == "" {
		return true
	}
	return casename.Name(c.Name).Value("dtype") == "complex64" // the old layout has no section for it
}

// writeUSQCD follows Grid's own spacing. It keeps an old file in the old layout, where the
// file's values mean what they meant before.
func writeUSQCD(f *File, w io.Writer) (warnings []string, err error) {
	set, err := f.unsuffixedSet()
	if err != nil {
		return nil, err
	}
	oldLayout := !slices.ContainsFunc(set.Cases, needsNewLayout)
	s := usqcdSheet(set, oldLayout)
	if err := s.check("Dslash in float32, axpy, halos or complex GEMM"); err != nil {
		return nil, err
	}
	var text strings.Builder
	text.WriteString(usqcdSummary(s, oldLayout))
	addSection := func(heading, section string, order func(a, b []string) int) {
		text.WriteString(heading + "\n")
		for _, row := range s.rows(section, order, sixPlaces, "") {
			text.WriteString(strings.Join(row, ", ") + "\n")
		}
	}
	addSection("\nMemory Bandwidth\n\nBytes, "+perNode, "memory", byNumbers)
	addSection("\n\nCommunications\n\nPacket bytes, direction, "+perNode, "halo", byNumbers)
	const gemmHeading = "\n\nGEMM\n\n M, N, K, BATCH, "
	if oldLayout {
		addSection(gemmHeading+perRank, "complex128", inGridOrder)
	} else {
		addSection(gemmHeading+perRankFP64, "complex128", inGridOrder)
		addSection("\n"+gemmHeading+perRankFP32, "complex64", inGridOrder)
	}
	if _, err := io.WriteString(w, text.String()); err != nil {
		return nil, err
	}
	return s.warnings(set, ""), nil
}

// usqcdSummary is the text of the stencils' section. In the old layout that has only the
// columns with cases, and is left out if there are none.
func usqcdSummary(s *sheet, oldLayout bool) string {
	header := "L "
	var ops []string
	for _, stencil := range stencils {
		if !oldLayout || s.columns[stencil.op] {
			header += ", " + stencil.column
			ops = append(ops, stencil.op)
		}
	}
	if len(ops) == 0 {
		return ""
	}
	if oldLayout {
		header += ", " + oldCaption
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Per node summary table\n\n%s\n\n", header)
	for _, row := range s.rows("summary", byNumbers, tables.Cell, ops...) {
		fmt.Fprintf(&text, "%s , %s\n", row[0], strings.Join(row[1:], ", "))
	}
	return text.String()
}

// sixPlaces is C's %f, with more digits where that would lose some.
func sixPlaces(v float64) string {
	text := strconv.FormatFloat(v, 'f', 6, 64)
	back, _ := strconv.ParseFloat(text, 64) // what Format wrote parses
	if back != v {
		return tables.Cell(v)
	}
	return text
}
