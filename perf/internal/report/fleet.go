package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/kernelgate/kernelgate/perf/internal/fleet"
	"github.com/kernelgate/kernelgate/perf/internal/gate"
	"github.com/kernelgate/kernelgate/perf/internal/progress"
)

// FleetText writes the verdict, the outliers, and the worst corner of each class's matrix.
func FleetText(w io.Writer, r *fleet.Report) error {
	var p page
	gpus, slower := 0, []string(nil)
	for _, class := range r.Classes {
		gpus += len(class.GPUs)
		for _, row := range class.Rows {
			if c := r.Cases[row.Case]; row.Slower {
				_, circumstances, _ := strings.Cut(c.Reason, "its baseline")
				slower = append(slower, fmt.Sprintf("%s %s in %s%s", percent(row.Baseline), c.Name, class.Name, circumstances))
			}
		}
	}
	var heard []string
	if gpus > 0 {
		heard = append(heard, "results of "+progress.Count(gpus, "device"))
	}
	if r.Watched > 0 {
		heard = append(heard, "telemetry of "+progress.Count(r.Watched, "GPU"))
	}
	p.line(0, "%s  %s: %s", strings.ToUpper(string(r.Verdict)), cmp.Or(strings.Join(heard, " and "), "no results"), progress.Count(len(r.Outliers), "outlier"))
	if len(r.Cases) > 0 {
		p.line(1, "%s", counts(&r.Report))
	}
	p.lines("", r.Obstacles, 10)
	p.list("Unlike their siblings", len(r.Outliers), 20, func(i int) { p.outlier(r.Outliers[i]) })
	p.lines("The whole fleet is slower than its baseline", slower, 10)
	var missing []string
	for _, c := range r.Cases {
		if c.Verdict == gate.Missing {
			missing = append(missing, c.Name+": "+c.Reason)
		}
	}
	p.lines("Missing", missing, 5)
	p.list("", len(r.Classes), 8, func(i int) { p.matrix(r, r.Classes[i]) })
	p.lines("Notes", r.Notes, 10)
	_, err := p.WriteTo(w)
	return err
}

func (p *page) outlier(o fleet.Outlier) {
	p.line(1, "%s", o.Place)
	const few = 3
	for _, f := range o.Findings[:min(len(o.Findings), few)] {
		switch {
		case f.Case == "":
			p.line(2, "%s", f.Reason)
		case math.IsInf(f.Change, 1):
			p.line(2, "failed %s: %.200s", f.Case, f.Reason)
		default:
			p.line(2, "%s", strings.TrimSuffix(fmt.Sprintf("%s %s; %s", percent(f.Change), f.Case, f.Reason), "; "))
		}
	}
	if len(o.Findings) > few {
		p.line(2, "and %d more", len(o.Findings)-few)
	}
}

// badness orders cells by their mark, then by their change.
func badness(c fleet.Cell) float64 {
	if change := float64(c.Change); !math.IsNaN(change) {
		return float64(c.Verdict) + 0.5 + math.Atan(change)/math.Pi
	}
	return float64(c.Verdict)
}

// worst returns the indices of the few highest scores, or of all in their own order.
func worst(scores []float64, few int) []int {
	indices := make([]int, len(scores))
	for i := range indices {
		indices[i] = i
	}
	if len(scores) > few {
		slices.SortStableFunc(indices, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	}
	return indices[:min(len(scores), few)]
}

func (p *page) matrix(r *fleet.Report, class fleet.Class) {
	const mostColumns, mostRows = 8, 30
	byGPU, byCase := make([]float64, len(class.GPUs)), make([]float64, len(class.Rows))
	for i, row := range class.Rows {
		if row.Slower {
			byCase[i] = float64(fleet.Slow) + 0.5
		}
		for gpu, cell := range row.Cells {
			byGPU[gpu], byCase[i] = max(byGPU[gpu], badness(cell)), max(byCase[i], badness(cell))
		}
	}
	columns, rows := worst(byGPU, mostColumns), worst(byCase, mostRows)
	p.line(0, "")
	p.line(0, "%s: %s on %s. Cost against the siblings' median; ! marks a regression", class.Name, progress.Count(len(class.GPUs), "device"), progress.Count(class.Hosts, "host"))
	if len(columns) < len(class.GPUs) || len(rows) < len(class.Rows) {
		p.line(1, "the worst %d of %d devices, and the worst %d of %d cases", len(columns), len(class.GPUs), len(rows), len(class.Rows))
	}
	heading := []string{"", "typical", "baseline"}
	for i, gpu := range columns {
		p.line(1, "%c  %s", 'A'+i, class.GPUs[gpu])
		heading = append(heading, string(rune('A'+i)))
	}
	grid := [][]string{append(heading, "case")}
	for _, i := range rows {
		row := class.Rows[i]
		line := []string{"", quantity(r.Cases[row.Case].After), marked(row.Baseline, row.Slower)}
		for _, gpu := range columns {
			cell := row.Cells[gpu]
			text := marked(float64(cell.Change), cell.Verdict == fleet.Slow)
			line = append(line, cmp.Or(map[fleet.Mark]string{fleet.Missing: "missing", fleet.Failed: "failed"}[cell.Verdict], text, "."))
		}
		grid = append(grid, append(line, plain(r.Cases[row.Case].Name)))
	}
	table := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	for _, line := range withoutEmptyColumns(grid) {
		fmt.Fprintln(table, "\t"+strings.Join(line, "\t"))
	}
	_ = table.Flush() // into a buffer
}

func marked(change float64, regression bool) string {
	switch {
	case math.IsNaN(change):
		return ""
	case regression:
		return percent(change) + "!"
	}
	return percent(change)
}

type (
	jsonFleet struct {
		jsonReport
		Outliers []jsonOutlier `json:"outliers"`
		Silent   []string      `json:"silent"`
		Classes  []jsonClass   `json:"classes"`
	}
	jsonOutlier struct {
		Host     string        `json:"host"`
		DeviceID string        `json:"device_id"`
		Class    string        `json:"class,omitempty"`
		Findings []jsonFinding `json:"findings"`
	}
	jsonFinding struct {
		Case   string   `json:"case,omitempty"`
		Change *float64 `json:"change,omitempty"`
		Reason string   `json:"reason,omitempty"`
	}
	jsonClass struct {
		Class   string      `json:"class"`
		Devices []jsonPlace `json:"devices"`
		Rows    []jsonRow   `json:"rows"`
	}
	jsonRow struct {
		Name     string   `json:"name"`
		Baseline *float64 `json:"baseline,omitempty"`
		Slower   bool     `json:"fleet_slower"`
		// One string, since a number a line would make the file ten times as long.
		Changes string `json:"changes"`
	}
)

// FleetJSON writes the verdict and the whole matrices for scripts.
func FleetJSON(w io.Writer, r *fleet.Report) error {
	out := jsonFleet{newJSONReport(&r.Report), []jsonOutlier{}, append([]string{}, r.Silent...), []jsonClass{}}
	for _, o := range r.Outliers {
		one := jsonOutlier{Host: o.Host, DeviceID: o.DeviceID, Class: o.Class}
		for _, f := range o.Findings {
			finding := jsonFinding{Case: f.Case, Reason: f.Reason}
			if f.Case != "" {
				finding.Change = finite(f.Change)
			}
			one.Findings = append(one.Findings, finding)
		}
		out.Outliers = append(out.Outliers, one)
	}
	for _, class := range r.Classes {
		one := jsonClass{Class: class.Name}
		for _, place := range class.GPUs {
			one.Devices = append(one.Devices, jsonPlace(place))
		}
		for _, row := range class.Rows {
			var changes []byte
			for _, cell := range row.Cells {
				changes = fmt.Appendf(changes, " %.4f", cell.Change)
			}
			one.Rows = append(one.Rows, jsonRow{r.Cases[row.Case].Name, finite(row.Baseline), row.Slower, string(changes[1:])})
		}
		out.Classes = append(out.Classes, one)
	}
	return encode(w, out)
}
