package report

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/kernelgate/kernelgate/perf/internal/text/escape"
)

// A grid is the cells of a table, row by row. Its first row has the headings.
type grid [][]string

func (g *grid) addRow(cells ...string) { *g = append(*g, cells) }

// dropEmptyColumns removes the columns that have nothing but a heading.
func (g grid) dropEmptyColumns() {
	for column := len(g[0]) - 1; column >= 0; column-- {
		used := slices.ContainsFunc(g[1:], func(row []string) bool { return row[column] != "" })
		if used {
			continue
		}
		for i := range g {
			g[i] = slices.Delete(g[i], column, column+1)
		}
	}
}

// alignedLines returns a line for each row, for a terminal. It changes the grid.
func (g grid) alignedLines() []string {
	g.dropEmptyColumns()
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range g {
		for i := range row {
			row[i] = escape.Line(row[i])
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // into memory
	return strings.Split(text.String(), "\n")[:len(g)]
}

// Markdown parsers disagree on a backslash before an escaped pipe, so a space parts the two.
var pipeEscapes = strings.NewReplacer(`\|`, `\ \|`, `|`, `\|`)

// markdown returns a table of cells that are Markdown already. It changes the grid.
func (g grid) markdown() string {
	g.dropEmptyColumns()
	var text strings.Builder
	for i, row := range g {
		for _, cell := range row {
			text.WriteString("| " + pipeEscapes.Replace(cell) + " ")
		}
		text.WriteString("|\n")
		if i == 0 {
			text.WriteString(strings.Repeat("| --- ", len(row)) + "|\n")
		}
	}
	return text.String() + "\n"
}
