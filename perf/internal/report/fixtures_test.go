package report_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/report"
	"github.com/kernelgate/kernelgate/perf/internal/tools/fleet"
	"github.com/kernelgate/kernelgate/perf/internal/tools/upgrade"
)

func write(t require.TestingT, v *report.View, format string) string {
	var out strings.Builder
	require.NoError(t, v.Write(&out, format))
	return out.String()
}

// measured is a GPU of 2,000 GB/s and 50,000 GFLOP/s, with some cases scaled in time.
func measured(t *testing.T, clock int, factors map[string]float64) *result.Set {
	var text strings.Builder
	text.WriteString("backend: cuda\nsampling: fresh-processes\n")
	add := func(name string, flops, bytes float64) {
		least := max(flops/50000, bytes/2000)
		for i := range 8 {
			ns := (3000 + 1.2*least) * (1 + factors[name]) * (1 + float64(i)/1000)
			fmt.Fprintf(&text, "Benchmark%s 1 %.6g ns/op %.4g %%roofline %.0f flops/op %.0f bytes/op %d sm-MHz 0 clock-events\n", name, ns, 100*least/ns, flops, bytes, clock)
		}
	}
	for _, bytes := range []float64{1 << 20, 1 << 23, 1 << 26, 1 << 29} {
		add(fmt.Sprintf("Copy/bytes=%.0f", bytes), bytes/8, bytes)
	}
	add("GEMM/dtype=float32", 1<<31, 1<<24)
	add("Stencil", 1<<26, 1<<25)
	set, err := result.Read(strings.NewReader(text.String()), "f")
	require.NoError(t, err)
	return set
}

// pullRequest has every kind of thing that a check can show.
func pullRequest(t *testing.T) *gate.Report {
	before := measured(t, 1980, nil)
	after := measured(t, 1975, map[string]float64{"Copy/bytes=67108864": 0.12, "Copy/bytes=536870912": 0.3, "GEMM/dtype=float32": 0.06, "Stencil": -0.2})
	after.Case(result.ID{Name: "Sort"}).Failure = "element 7 is 0, not 1"
	r := gate.Judge(before, after, gate.Policy{})
	r.Cases[4].Verdict = gate.Waived
	r.Cases[4].Reason = "waived until 2030-01-31: ask @kim about #12"
	r.Suggest(func(c gate.Case) string { return "kernelgate check --case " + c.Name })
	r.Sides = [2]string{"main", "this change"}
	r.Paired = true
	r.Notes = []string{`driver was "550", is "580"`}
	r.Edits = &gate.Edits{Base: "main", Cases: []gate.Case{r.Cases[3], {ID: result.ID{Name: "Old"}, Verdict: gate.Missing, Before: r.Cases[0].Before}}, Others: []string{"the margin of Copy is 40%, was 2%"}}
	for i := range r.Edits.Cases {
		r.Edits.Cases[i].Class = "h100"
		r.Edits.Cases[i].Reason = ""
		r.Edits.Cases[i].Repeat = ""
	}
	return r
}

// someFleet has cards that differ by 1%, and the last but one is 25% slower in its second case.
func someFleet(gpus, cases int) *fleet.Report {
	random := rand.New(rand.NewPCG(1, 2))
	r := &fleet.Report{Report: gate.Report{Verdict: gate.Regression}}
	class := report.Matrix{Name: "h100", Hosts: gpus / 4}
	for i := range gpus {
		class.Devices = append(class.Devices, result.Place{Host: fmt.Sprint("node", i/4), DeviceID: fmt.Sprint("GPU-", i)})
	}
	for i := range cases {
		row := report.Row{Case: i, Baseline: math.NaN()}
		for range gpus {
			row.Cells = append(row.Cells, report.Cell{Change: float32(0.01 * random.NormFloat64())})
		}
		class.Rows = append(class.Rows, row)
		r.Cases = append(r.Cases, gate.Case{
			ID: result.ID{Name: fmt.Sprint("GEMM/m=", 16*(i+1))}, Class: class.Name, Verdict: gate.Same,
			After:      result.Metric{Unit: result.Time, Values: []float64{float64(1000 * (i + 1))}},
			Comparison: &gate.Comparison{P: math.NaN(), High: math.Inf(1), Margin: 0.05, Bound: 0.25, Detectable: math.Inf(1)},
		})
	}
	class.Rows[1].Cells[gpus-2] = report.Cell{Change: 0.25, Mark: report.Slow}
	r.Cases[1].Verdict = gate.Slower
	r.Cases[1].Change = 0.25
	r.Classes = []fleet.Class{{Matrix: class}}
	r.Outliers = []fleet.Outlier{{Place: class.Devices[gpus-2], Findings: []fleet.Finding{{Case: r.Cases[1].Name, Change: 0.25, Reason: "with a lower SM clock"}}}}
	return r
}

// saying has text in every field that a user's files can fill.
func saying(text string) []*report.View {
	place := result.Place{Host: text, DeviceID: text}
	metric := result.Metric{Unit: text, Values: []float64{1, 2}}
	r := gate.Report{Verdict: gate.Regression, Obstacles: []string{text}, Notes: []string{text}, Subset: text, Sides: [2]string{text, text}, Paired: true}
	for i, verdict := range gate.Verdicts {
		for _, name := range []string{text, fmt.Sprint(text, "/n=", 1+2*i), fmt.Sprint(text, "/n=", 2+2*i)} {
			r.Cases = append(r.Cases, gate.Case{
				ID: result.ID{Pkg: text, Name: name}, Class: text, Verdict: verdict, Reason: text, Repeat: text, Before: metric, After: metric,
				Comparison: &gate.Comparison{Change: 0.5, P: math.NaN(), High: math.Inf(1)},
			})
		}
	}
	r.Edits = &gate.Edits{Base: text, Cases: r.Cases[:6], Others: []string{text}}
	r.Impact = &gate.Impact{Step: text, Class: text, Before: 1, After: 2, Causes: []gate.Contribution{{Name: text}}, Caveats: []string{text}}
	class := report.Matrix{Name: text, Devices: []result.Place{place, place}, Rows: []report.Row{{Slower: true, Cells: make([]report.Cell, 2)}}}
	return []*report.View{
		report.Of(&r),
		upgrade.View(&upgrade.Report{Report: r, From: text, To: text, GPUs: 2, Registers: []upgrade.Registers{{Kernel: text}},
			Confounders: []upgrade.Confounder{{Key: text, Old: text, New: text, Places: []result.Place{place}}}}),
		fleet.View(&fleet.Report{Report: r, Classes: []fleet.Class{{Matrix: class}},
			Outliers: []fleet.Outlier{{Place: place, Findings: []fleet.Finding{{Reason: text}, {Case: text, Reason: text}}}}}),
	}
}
