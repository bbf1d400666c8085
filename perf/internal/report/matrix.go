package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
	"github.com/kernelgate/kernelgate/perf/internal/tools/fleet"
)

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

// scores has the badness of the worst cell in each column and each row.
func scores(class fleet.Class) (byGPU, byCase []float64) {
	byGPU, byCase = make([]float64, len(class.GPUs)), make([]float64, len(class.Rows))
	for i, row := range class.Rows {
		if row.Slower {
			byCase[i] = float64(fleet.Slow) + 0.5
		}
		for gpu, cell := range row.Cells {
			byGPU[gpu], byCase[i] = max(byGPU[gpu], badness(cell)), max(byCase[i], badness(cell))
		}
	}
	return byGPU, byCase
}

func describeClass(class fleet.Class) string {
	return fmt.Sprintf("%s: %s on %s", class.Name, plural.Count(len(class.GPUs), "device"), plural.Count(class.Hosts, "host"))
}

// matrix writes the worst corner of a class's cases by GPUs.
func (p *page) matrix(r *gate.Report, class fleet.Class) {
	const mostColumns, mostRows = 8, 30
	byGPU, byCase := scores(class)
	columns, rows := worst(byGPU, mostColumns), worst(byCase, mostRows)
	p.line(0, "%s. Cost against the siblings' median; ! marks a regression", describeClass(class))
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
		grid = append(grid, append(line, r.Cases[row.Case].Name))
	}
	for _, line := range align(grid) {
		p.line(1, "%s", line)
	}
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
