package report

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// A page is text for a terminal.
type page struct {
	bytes.Buffer
	colour bool
}

var colours = map[gate.Verdict]string{
	gate.Regression: "1;31", gate.Incomplete: "1;33", gate.Pass: "1;32",
	gate.Failed: "31", gate.Slower: "31", gate.Missing: "33", gate.Waived: "33", gate.Faster: "32",
}

func (v *View) asText() ([]byte, error) {
	p := v.opening()
	if !v.brief {
		p.table(v)
	}
	for _, s := range v.sections {
		p.section(s)
	}
	const mostClasses = 8
	for _, class := range v.classes[:min(len(v.classes), mostClasses)] {
		p.line(0, "")
		p.matrix(v.report, class)
	}
	if len(v.classes) > mostClasses {
		p.line(1, "%s", leftOut(len(v.classes)-mostClasses))
	}
	p.closing(v)
	return p.Bytes(), nil
}

func (v *View) opening() *page {
	p := &page{colour: v.colour}
	p.painted(v.report.Verdict, len(v.word), v.headline())
	if v.scope != "" {
		p.line(1, "%s", v.scope)
	}
	obstacles := listOf("", v.report.Obstacles)
	if !v.brief {
		obstacles.few = len(obstacles.items)
	}
	p.section(obstacles)
	if line := prediction(v.report.Impact); line != "" {
		p.line(1, "%s", line)
	}
	for _, fact := range v.facts {
		p.line(1, "%s", fact)
	}
	return p
}

func (p *page) closing(v *View) {
	p.section(v.editList())
	if v.brief {
		p.section(listOf("Notes", v.report.Notes))
		return
	}
	for i, note := range v.report.Notes {
		if i == 0 {
			p.line(0, "")
		}
		p.line(0, "Note: %s", note)
	}
}

func (p *page) line(indent int, format string, args ...any) {
	p.WriteString(strings.TrimRight(strings.Repeat("  ", indent)+plain(fmt.Sprintf(format, args...)), " ") + "\n")
}

// painted writes a line whose first bytes are a verdict.
func (p *page) painted(verdict gate.Verdict, bytes int, line string) {
	if code := colours[verdict]; p.colour && code != "" {
		p.WriteString("\x1b[" + code + "m" + line[:bytes] + "\x1b[0m")
		line = line[bytes:]
	}
	p.line(0, "%s", line)
}

// section writes the first few items, if there are any.
func (p *page) section(s section) {
	if len(s.items) > 0 && s.title != "" {
		p.line(0, "")
		p.line(0, "%s", s.title)
	}
	for _, one := range s.items[:min(len(s.items), s.few)] {
		p.line(1, "%s", one.Text)
		for _, detail := range one.Details {
			p.line(2, "%s", detail)
		}
	}
	if len(s.items) > s.few {
		p.line(1, "%s", leftOut(len(s.items)-s.few))
	}
}

func (p *page) table(v *View) {
	if len(v.entries) == 0 {
		return
	}
	const mostRows = 5000
	shown := v.entries[:min(len(v.entries), mostRows)]
	grid := [][]string{{"verdict", "change", "95% interval", "catches", "machine", plain(v.sides[0]), plain(v.sides[1]), "rate", "roofline", "case"}}
	for _, e := range shown {
		f := e.figures()
		grid = append(grid, []string{string(e.Verdict), f.Change, f.Interval, f.Catches, f.Machine, f.Old, f.New, f.Rate, f.Roofline, e.label() + e.tags()})
	}
	lines := align(grid)
	p.line(0, "")
	p.line(0, "%s", lines[0])
	for i, e := range shown {
		p.painted(e.Verdict, len(e.Verdict), lines[i+1])
		for _, detail := range present(e.remark(), around("$ ", e.Repeat, "")) {
			p.line(0, "         %s", detail)
		}
	}
	if len(shown) < len(v.entries) {
		p.line(0, "%s", leftOut(len(v.entries)-len(shown)))
	}
}

// align returns a line for each row.
func align(grid [][]string) []string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range withoutEmptyColumns(grid) {
		for i := range row {
			row[i] = plain(row[i])
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // into memory
	return strings.Split(text.String(), "\n")[:len(grid)]
}

// withoutEmptyColumns drops the columns that have only a heading.
func withoutEmptyColumns(grid [][]string) [][]string {
	for column := len(grid[0]) - 1; column >= 0; column-- {
		if !slices.ContainsFunc(grid[1:], func(row []string) bool { return row[column] != "" }) {
			for i := range grid {
				grid[i] = slices.Delete(grid[i], column, column+1)
			}
		}
	}
	return grid
}
