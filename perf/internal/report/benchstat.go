package report

import (
	"bytes"
	"fmt"
	"strings"

	"golang.org/x/perf/benchstat" //nolint:staticcheck // deprecated, and the only library that prints this table

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// asBenchstat is the verdict, then benchstat's familiar table. That library
// takes a drop in GFLOP/s for a gain, so it gets times only. It also drops
// outliers and knows no margin, so its deltas are not the gate's.
func (v *View) asBenchstat() ([]byte, error) {
	var before, after bytes.Buffer
	out := v.opening()
	for _, c := range v.entries {
		timed := c.Comparison != nil && c.Before.Unit == result.Time
		if !timed || c.Verdict == gate.Slower || c.Verdict == gate.Waived {
			out.line(1, "%s  %s  %s", c.Verdict, c.label(), c.remark())
		}
		if c.Repeat != "" {
			out.line(2, "$ %s", c.Repeat)
		}
		if timed {
			name := strings.Join(strings.Fields(plain(c.label())), "")
			for side, values := range map[*bytes.Buffer][]float64{&before: c.Before.Values, &after: c.After.Values} {
				for _, value := range values {
					fmt.Fprintf(side, "Benchmark%s 1 %v %s\n", name, value, result.Time)
				}
			}
		}
	}
	if before.Len() > 0 {
		collection := benchstat.Collection{DeltaTest: benchstat.UTest}
		collection.AddConfig("old", before.Bytes())
		collection.AddConfig("new", after.Bytes())
		out.WriteByte('\n')
		benchstat.FormatText(out, collection.Tables())
	}
	for _, s := range v.findings() {
		out.section(s)
	}
	out.closing(v)
	return out.Bytes(), nil
}
