package formats

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

var (
	stencilName = regexp.MustCompile(`^Dslash/op=(wilson|dwf4|staggered|naive)/dtype=float32/L=(\d+)$`)
	axpyName    = regexp.MustCompile(`^Bandwidth/op=axpy/bytes=(\d+)$`)
	haloName    = regexp.MustCompile(`^Collective/op=halo/bytes=(\d+)/ranks=\w+/nodes=\w+(?:/launcher=mpi)?/dir=(\d)(?:/grid=\w+)?$`)
	gemmName    = regexp.MustCompile(`^GEMM/impl=(\w+)/dtype=(complex\d+)/m=(\d+)/n=(\d+)/k=(\d+)/batch=(\d+)$`)
)

// usqcdSheet files the cases under their sections. Of several implementations of
// GEMM it takes the one that the table is read back as.
func usqcdSheet(set *result.Set, old bool) *sheet {
	native := slices.ContainsFunc(set.Cases, func(c *result.Case) bool {
		m := gemmName.FindStringSubmatch(c.Name)
		return m != nil && m[1] == "native"
	})
	s := newSheet()
	for _, c := range set.Cases {
		if m := stencilName.FindStringSubmatch(c.Name); m != nil {
			s.put(c, "summary", m[2:], m[1], rateOf(c, result.FlopRate, result.Flops))
		} else if m := axpyName.FindStringSubmatch(c.Name); m != nil {
			s.put(c, "memory", m[1:], "", rateOf(c, result.ByteRate, result.Bytes))
		} else if m := haloName.FindStringSubmatch(c.Name); m != nil && old {
			s.put(c, "halo", m[1:], "", rateOf(c, result.ByteRate, result.Bytes)/2)
		} else if m != nil {
			s.put(c, "halo", m[1:], "", rateOf(c, result.ByteRate, result.Bytes))
		} else if m := gemmName.FindStringSubmatch(c.Name); m != nil && (m[1] == "native" || !native) {
			s.put(c, m[2], m[3:], "", rateOf(c, result.FlopRate, result.Flops))
		}
	}
	return s
}

// inGridOrder has the shapes (b, r, b), then (b, r, 256), then (r, 256, b).
func inGridOrder(a, b []string) int {
	key := func(row []string) []int64 {
		n := numbers(row)
		switch {
		case n[1] == 256:
			return []int64{2, n[2], n[0], n[3]}
		case n[2] == 256:
			return []int64{1, n[0], n[1], n[3]}
		}
		return append([]int64{0}, n...)
	}
	return slices.Compare(key(a), key(b))
}

// writeUSQCD keeps an old file in the old layout, where its values mean the same.
func writeUSQCD(w io.Writer, set *result.Set) (*sheet, error) {
	old := !slices.ContainsFunc(set.Cases, func(c *result.Case) bool {
		return len(c.Samples) > 0 && c.Samples[0].Config[layoutKey] == "" || strings.Contains(c.Name, "/dtype=complex64/")
	})
	s := usqcdSheet(set, old)
	if err := s.check("Dslash in float32, axpy, halos or complex GEMM"); err != nil {
		return nil, err
	}
	header, ops := "L ", []string{}
	for _, stencil := range stencils {
		if !old || s.columns[stencil.op] {
			header, ops = header+", "+stencil.column, append(ops, stencil.op)
		}
	}
	if old && len(ops) > 0 {
		header += ", " + oldCaption
	}
	var text strings.Builder
	if len(ops) > 0 {
		fmt.Fprintf(&text, "Per node summary table\n\n%s\n\n", header)
	}
	for _, row := range s.rows("summary", byNumbers, tables.Cell, ops...) {
		fmt.Fprintf(&text, "%s , %s\n", row[0], strings.Join(row[1:], ", "))
	}
	section := func(heading, part string, order func(a, b []string) int) {
		text.WriteString(heading + "\n")
		for _, row := range s.rows(part, order, sixPlaces, "") {
			text.WriteString(strings.Join(row, ", ") + "\n")
		}
	}
	section("\nMemory Bandwidth\n\nBytes, "+perNode, "memory", byNumbers)
	section("\n\nCommunications\n\nPacket bytes, direction, "+perNode, "halo", byNumbers)
	const gemmHeading = "\n\nGEMM\n\n M, N, K, BATCH, "
	if old {
		section(gemmHeading+perRank, "complex128", inGridOrder)
	} else {
		section(gemmHeading+precisions[0].column, "complex128", inGridOrder)
		section("\n"+gemmHeading+precisions[1].column, "complex64", inGridOrder)
	}
	_, err := io.WriteString(w, text.String())
	return s, err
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
