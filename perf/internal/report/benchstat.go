package report

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"golang.org/x/perf/benchstat" //nolint:staticcheck // deprecated, and the only library that prints this table

	"github.com/kernelgate/kernelgate/perf/internal/gate"
	"github.com/kernelgate/kernelgate/perf/internal/result"
)

// Benchstat writes the verdict, then benchstat's familiar table. That library
// takes a drop in GFLOP/s for a gain, so it gets times only. It also drops
// outliers and knows no margin, so its deltas are not the gate's.
func Benchstat(w io.Writer, r *gate.Report) error {
	var out, before, after bytes.Buffer
	summary(&out, r)
	label := labels(r)
	for _, c := range worstFirst(r) {
		timed := c.Comparison != nil && c.Before.Unit == result.Time
		if !timed || c.Verdict == gate.Slower {
			fmt.Fprintln(&out, strings.TrimRight(fmt.Sprintf("  %s  %s  %s", c.Verdict, plain(label(c)), plain(remark(c))), " "))
		}
		if timed {
			name := strings.ReplaceAll(plain(label(c)), " ", "")
			for side, values := range map[*bytes.Buffer][]float64{&before: c.Before.Values, &after: c.After.Values} {
				for _, v := range values {
					fmt.Fprintf(side, "Benchmark%s 1 %v %s\n", name, v, result.Time)
				}
			}
		}
	}
	if before.Len() > 0 {
		collection := benchstat.Collection{DeltaTest: benchstat.UTest}
		collection.AddConfig("old", before.Bytes())
		collection.AddConfig("new", after.Bytes())
		out.WriteByte('\n')
		benchstat.FormatText(&out, collection.Tables())
	}
	notes(&out, r)
	_, err := out.WriteTo(w)
	return err
}
