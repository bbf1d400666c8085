package view

import (
	"fmt"
	"io"

	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

// writeCSV writes the five columns of DistIR's table.
func (v view) writeCSV(w io.Writer) error {
	rows := [][]string{{"dp_degree", "hp_degree", "pp_degree", "num_microbatches", "throughput"}}
	for _, e := range v.rows {
		rows = append(rows, []string{
			fmt.Sprint(e.DP),
			fmt.Sprint(e.HP),
			fmt.Sprint(e.PP),
			fmt.Sprint(e.Microbatches),
			tables.Cell(e.Rate()),
		})
	}
	return tables.Write(w, rows)
}

// csvWarnings are the remarks for which that table has no place.
func (v view) csvWarnings() []string {
	lines := v.notes()
	if v.TooBig > 0 {
		lines = append(lines, "layouts: "+v.tooBig())
	}
	for _, line := range v.guessLines(guessesOnTerminal) {
		lines = append(lines, "extrapolated: "+line)
	}
	return lines
}
